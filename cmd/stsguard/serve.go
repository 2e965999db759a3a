package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/telemetry"
)

const minCertValidity = 10 * time.Second

type serveFlags struct {
	serverOptions
	rules      *clientcmd.ClientConfigLoadingRules
	configPath string
	mode       string
	logLevel   zapcore.Level
}

func newServe() *cobra.Command {
	f := &serveFlags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	f.Addresses.Webhook.Port, f.Addresses.Metrics.Port, f.Addresses.Health.Port = 9443, 8080, 8081
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhook",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.resolve(); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			context.AfterFunc(ctx, stop) // a second signal ends the process at once
			return runServer(ctx, f.serverOptions, telemetry.NewLogger(f.logLevel))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.rules.ExplicitPath, "kubeconfig", "", "Path to a kubeconfig; in a pod, its ServiceAccount is used")
	flags.StringVar(&f.configPath, "config", "", "Path to the config file")
	flags.StringVar(&f.mode, "mode", "", "Default mode, over the config's: enforce, annotate, warn or off")
	flags.TextVar(&f.logLevel, "log-level", zapcore.InfoLevel, "Lowest `level` to log: debug, info, warn or error")
	flags.Var(&f.Addresses.Webhook, "webhook-bind-address", "Where /validate and /mutate are served")
	flags.Var(&f.Addresses.Metrics, "metrics-bind-address", "Where /metrics is served; 0 for nowhere")
	flags.Var(&f.Addresses.Health, "health-probe-bind-address", "Where /healthz and /readyz are served; 0 for nowhere")
	flags.DurationVar(&f.ShutdownDelay, "shutdown-delay", 0, "How long to keep answering after SIGTERM")
	flags.StringVar(&f.CertDir, "cert-dir", "/tmp/k8s-webhook-server/serving-certs", "Directory with tls.crt and tls.key")
	flags.Var((*objectName)(&f.CertSecret), "cert-secret", "Manage a certificate in this Secret, in place of --cert-dir")
	flags.StringVar(&f.CertDNSName, "cert-dns-name", "", "Name to issue the self-managed certificate for")
	flags.DurationVar(&f.CertValidity, "cert-validity", 365*24*time.Hour, "Lifetime of a self-managed certificate")
	flags.StringVar(&f.WebhookConfiguration, "webhook-configuration", "", "Name of the guard's webhook configurations")
	flags.Var((*objectName)(&f.CertManagerCertificate), "cert-manager-certificate", "Certificate to export metrics on")
	flags.Var((*objectName)(&f.ProbeConfigMap), "probe-config-map", "ConfigMap whose dry runs prove the guard is called")
	flags.Var((*objectName)(&f.Lease), "rollout-checks-lease", "Keep RolloutChecks, and elect their judge by this Lease")
	flags.DurationVar(&f.Settle, "rollout-checks-settle", chain.DefaultSettle, settleUsage)
	flags.BoolVar(&f.WarnsOnOwners, "owner-warnings", true, "Warn when a change to an owner will not reach the pods")
	cmd.MarkFlagsMutuallyExclusive("cert-dir", "cert-secret")
	cmd.MarkFlagsRequiredTogether("cert-secret", "cert-dns-name")
	return cmd
}

func (f *serveFlags) resolve() (err error) {
	f.Config, err = config.Load(f.configPath)
	if err != nil {
		return err
	}
	if f.mode != "" {
		if err := f.Config.Mode.UnmarshalText([]byte(f.mode)); err != nil {
			return fmt.Errorf("--mode: %w", err)
		}
	}
	switch {
	case f.Addresses.Webhook.Port == 0:
		return errors.New("--webhook-bind-address: needs a port")
	case f.CertSecret.Name != "" && f.WebhookConfiguration == "":
		return errors.New("--cert-secret: needs --webhook-configuration")
	case f.CertValidity < minCertValidity:
		return fmt.Errorf("--cert-validity: must be at least %s", minCertValidity)
	}
	noOverrides := &clientcmd.ConfigOverrides{}
	f.REST, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.rules, noOverrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return errNoCluster
	} else if err != nil {
		return fmt.Errorf("--kubeconfig: %w", plainKubeconfigError(err, f.rules.GetLoadingPrecedence()...))
	}
	return nil
}

// objectName is a namespace/name flag.
type objectName types.NamespacedName

func (n *objectName) Set(value string) error {
	n.Namespace, n.Name, _ = strings.Cut(value, "/")
	if n.Namespace == "" || n.Name == "" {
		return errors.New("expected namespace/name")
	}
	return nil
}

func (n *objectName) String() string { return strings.Trim(n.Namespace+"/"+n.Name, "/") }
func (*objectName) Type() string     { return "namespace/name" }
