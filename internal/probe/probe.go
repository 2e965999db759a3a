// Package probe proves, over and over, that the API server calls the guard.
// With failurePolicy: Ignore, nothing else would show that it has stopped.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/finding"
)

const (
	interval = 15 * time.Second
	// retryDelay is short, as a new replica may not be behind the Service yet.
	retryDelay = 3 * time.Second
	timeout    = 30 * time.Second
)

// Probe makes dry runs on one ConfigMap, which both webhook configurations select.
type Probe struct {
	// Client is that of the core API group.
	Client    rest.Interface
	ConfigMap types.NamespacedName
	Log       *zap.Logger
}

// Run probes until ctx ends. The gauge is 0 until the first success.
func (p *Probe) Run(ctx context.Context, registry prometheus.Registerer) {
	success := promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "stsguard_probe_success", Help: "1 if the API server called the guard in this replica's latest dry run.",
	})
	for lastFailure := ""; ; {
		delay := interval
		switch err := p.once(ctx); {
		case ctx.Err() != nil:
			return
		case err == nil:
			success.Set(1)
			if lastFailure != "" {
				p.Log.Info("the API server calls the guard")
			}
			lastFailure = ""
		default:
			success.Set(0)
			if err.Error() != lastFailure {
				p.Log.Warn("the probe failed; writes may be passing unchecked", zap.Error(err))
			}
			lastFailure, delay = err.Error(), retryDelay
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

func (p *Probe) once(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result := p.Client.Patch(types.MergePatchType).
		Namespace(p.ConfigMap.Namespace).Resource("configmaps").Name(p.ConfigMap.Name).
		Param("dryRun", metav1.DryRunAll).WarningHandler(rest.NoWarnings{}).Body([]byte("{}")).Do(ctx)
	if err := result.Error(); err != nil {
		return fmt.Errorf("the dry run on ConfigMap %s: %w", p.ConfigMap, err)
	}
	answered := func(answer string) bool {
		return slices.ContainsFunc(result.Warnings(), func(w utilnet.WarningHeader) bool { return w.Text == answer })
	}
	switch {
	case !answered(finding.SelfProbeValidated):
		return errors.New("the API server did not call the validating webhook")
	case !answered(finding.SelfProbeMutated):
		return errors.New("the API server did not call the mutating webhook")
	}
	return nil
}
