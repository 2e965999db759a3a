package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/certs"
	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/listen"
	"github.com/stsguard/stsguard/internal/monitor"
	"github.com/stsguard/stsguard/internal/probe"
	"github.com/stsguard/stsguard/internal/record"
	"github.com/stsguard/stsguard/internal/telemetry"
	"github.com/stsguard/stsguard/webhooks"
)

// serverOptions is what the flags of serve say.
type serverOptions struct {
	Config *config.Config
	REST   *rest.Config

	Addresses     listen.Addresses
	ShutdownDelay time.Duration

	CertDir string
	// CertSecret, when set, makes the certificate self-managed.
	CertSecret           types.NamespacedName
	CertDNSName          string
	CertValidity         time.Duration
	WebhookConfiguration string
	// CertManagerCertificate, when set, is reported on.
	CertManagerCertificate types.NamespacedName
	// ProbeConfigMap, when set, is what the server makes its own dry runs on.
	ProbeConfigMap types.NamespacedName
	// Lease, when set, switches the RolloutChecks on.
	Lease         types.NamespacedName
	Settle        time.Duration
	WarnsOnOwners bool
}

// server wires the parts of serve together.
type server struct {
	serverOptions
	log      *zap.Logger
	client   kubernetes.Interface
	dynamic  dynamic.Interface
	registry *prometheus.Registry
	serving  *certs.Serving
	tasks    *errgroup.Group
}

// runServer serves until ctx ends, and then for the shutdown delay. It needs no
// answer from the API server to start.
func runServer(ctx context.Context, options serverOptions, log *zap.Logger) error {
	s := &server{serverOptions: options, log: log, registry: prometheus.NewRegistry()}
	limitMemory(ctx, longerThanABurst)
	if err := s.connect(); err != nil {
		return err
	}
	prometheus.WrapRegistererWithPrefix("stsguard_", s.registry).MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	s.tasks, running = errgroup.WithContext(running)
	if err := s.startCertificates(running); err != nil {
		return err
	}
	listeners := &listen.Server{
		Addresses: s.Addresses, Routes: s.startGuard(running), Certificate: s.serving.GetCertificate, Metrics: s.registry,
	}
	if err := listeners.Start(running, s.tasks); err != nil {
		return err
	}
	if s.ProbeConfigMap.Name != "" {
		proof := &probe.Probe{Client: s.client.CoreV1().RESTClient(), ConfigMap: s.ProbeConfigMap, Log: log}
		s.background(func() { proof.Run(running, s.registry) })
	}
	s.background(func() { telemetry.LogHeartbeats(running, log) })
	log.Info(finding.Serving, zap.String("version", version()),
		zap.String("mode", string(s.Config.Mode)), zap.Stringer("address", &s.Addresses.Webhook))

	select {
	case <-running.Done():
	case <-ctx.Done():
		// The API server keeps calling until the Service has dropped this pod.
		log.Info("draining", zap.Duration("delay", s.ShutdownDelay))
		listeners.Drain()
		time.Sleep(s.ShutdownDelay)
		stop()
	}
	if err := s.tasks.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *server) connect() (err error) {
	restConfig := rest.CopyConfig(s.REST)
	restConfig.UserAgent = "stsguard/" + version()
	// Throttling here would turn into failing open; the API server has its own fairness.
	restConfig.QPS = -1
	s.client, err = kubernetes.NewForConfig(restConfig)
	if err != nil {
		return fmt.Errorf("kubeconfig: %w", err)
	}
	s.dynamic, err = dynamic.NewForConfig(restConfig)
	return err
}

func (s *server) background(task func()) {
	s.tasks.Go(func() error {
		task()
		return nil
	})
}

func (s *server) startCertificates(ctx context.Context) error {
	s.serving = certs.NewServing(s.registry)
	if s.CertSecret.Name != "" {
		manager := &certs.SelfManaged{
			Client: s.client, Secret: s.CertSecret, Configuration: s.WebhookConfiguration,
			DNSName: s.CertDNSName, Validity: s.CertValidity, Serving: s.serving, Log: s.log,
		}
		s.background(func() { manager.Run(ctx) })
		return nil
	}
	reload, err := s.serving.FromFiles(s.CertDir)
	if err != nil {
		return fmt.Errorf("--cert-dir: %w", err)
	}
	s.tasks.Go(func() error { return reload(ctx) })
	if s.CertManagerCertificate.Name != "" {
		s.background(func() { certs.ReportIssuance(ctx, s.dynamic, s.CertManagerCertificate, s.registry, s.log) })
	}
	return nil
}

func (s *server) startGuard(ctx context.Context) map[string]http.Handler {
	lookups := cluster.StartWatches(ctx, s.client, s.dynamic, s.Config.Catalog, s.WebhookConfiguration, s.log)
	events := telemetry.NewEvents(s.client.CoreV1(), lookups.EventSubject, s.log, s.registry)
	reporter := telemetry.New(s.log, s.registry, events)
	s.background(func() { events.Run(ctx) })
	judge := admission.New(s.Config, lookups, version())
	judge.WarnsOnOwners = s.WarnsOnOwners
	watcher := &monitor.Monitor{
		Config: s.Config, Cluster: lookups, WriteEvent: events.Write, Report: reporter.Finding, Registry: s.registry,
	}
	if s.Lease.Name != "" {
		store := s.startRecords(ctx, lookups, events)
		judge.Records, watcher.Records = record.NewNotes(store, lookups, s.log, s.registry), store.Records
	}
	if s.Config.Monitor.Enabled {
		reporter.OnOverride = watcher.SawOverride
		s.background(func() { watcher.Run(ctx) })
	}
	return webhooks.Handlers(judge.Validate, judge.Mutate, reporter)
}

func (s *server) startRecords(ctx context.Context, watches *cluster.Watches, events *telemetry.Events) *record.Store {
	store := record.NewStore(s.client.Discovery().RESTClient(), s.dynamic)
	leader := &record.Leader{
		Lease: s.Lease, Leases: s.client.CoordinationV1(), Store: store, Watches: watches, Events: events, Log: s.log,
		Options: chain.Options{Settings: s.Config.Settings, Settle: s.Settle}, Journal: record.NewJournal(s.log, s.registry),
	}
	s.background(func() { store.Run(ctx, s.log) })
	s.background(func() { leader.Run(ctx) })
	return store
}
