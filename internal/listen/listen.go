// Package listen opens the server's three ports: the webhook, health and metrics.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// Address is a host:port flag. The zero Address, written "0", is switched off.
type Address struct {
	Host string
	Port int
}

// Set implements pflag.Value.
func (a *Address) Set(text string) error {
	if text == "0" {
		*a = Address{}
		return nil
	}
	host, portText, err := net.SplitHostPort(text)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return errors.New("expected host:port or :port, with a port from 1 to 65535")
	}
	*a = Address{host, int(port)}
	return nil
}

func (a *Address) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

// Type implements pflag.Value.
func (*Address) Type() string { return "address" }

// Addresses is where the server listens.
type Addresses struct{ Webhook, Metrics, Health Address }

// Server serves the routes over TLS, and health and metrics in plain HTTP.
type Server struct {
	Addresses
	Routes      map[string]http.Handler
	Certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	Metrics     prometheus.Gatherer

	draining atomic.Bool
}

// Drain turns the server unready. It goes on answering.
func (s *Server) Drain() { s.draining.Store(true) }

// Start adds the listeners to tasks. They run until ctx ends.
func (s *Server) Start(ctx context.Context, tasks *errgroup.Group) error {
	admission := webhook.NewServer(webhook.Options{
		Host: s.Webhook.Host,
		Port: s.Webhook.Port,
		TLSOpts: []func(*tls.Config){func(c *tls.Config) {
			c.GetCertificate = s.Certificate
			// The API server uses HTTP/1.1 towards a Service, so that calls spread over replicas.
			c.NextProtos = []string{"http/1.1"}
		}},
	})
	for route, handler := range s.Routes {
		admission.Register(route, s.closeWhileDraining(handler))
	}
	tasks.Go(func() error {
		if err := admission.Start(ctx); err != nil {
			return fmt.Errorf("--webhook-bind-address: %w", err)
		}
		return nil
	})

	// Readiness ignores the API server: a replica that cannot reach it still fails open quickly.
	started := admission.StartedChecker()
	ready := func(r *http.Request) error {
		if s.draining.Load() {
			return errors.New("shutting down")
		}
		if _, err := s.Certificate(nil); err != nil {
			return err
		}
		return started(r)
	}
	health := http.NewServeMux()
	health.Handle("/healthz", healthz.CheckHandler{Checker: healthz.Ping})
	health.Handle("/readyz", healthz.CheckHandler{Checker: ready})
	metrics := http.NewServeMux()
	metrics.Handle("/metrics", promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{}))
	return errors.Join(
		servePlain(ctx, tasks, "--health-probe-bind-address", s.Health, health),
		servePlain(ctx, tasks, "--metrics-bind-address", s.Addresses.Metrics, metrics))
}

// closeWhileDraining moves the API server's kept-alive connections to other replicas.
func (s *Server) closeWhileDraining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

func servePlain(ctx context.Context, tasks *errgroup.Group, flag string, address Address, handler http.Handler) error {
	if address.Port == 0 {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	plain := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	context.AfterFunc(ctx, func() { _ = plain.Close() })
	tasks.Go(func() error {
		if err := plain.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("%s: %w", flag, err)
		}
		return nil
	})
	return nil
}
