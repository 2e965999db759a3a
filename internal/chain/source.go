package chain

import (
	"context"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// Source is where a chain is read from: the guard's watches, a live cluster or a saved file.
// Each method returns false for what the source cannot read, beside any part of it that it has.
type Source interface {
	// Now is the time by the API server's clock.
	Now() time.Time
	// Owner returns one that is Unread where that cannot be read.
	Owner(ctx context.Context, of *config.OwnerRef) owner.Owner
	Workloads(ctx context.Context, of *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, bool)
	// Pods returns a workload's pods. Among a StatefulSet's are all that have its name and an ordinal, whoever controls them.
	Pods(ctx context.Context, w *workload.Workload) ([]workload.Pod, bool)
	Revisions(ctx context.Context, w *workload.Workload) ([]workload.Revision, bool)
	Events(ctx context.Context, about object.Ref) ([]Event, bool)
	Claims(ctx context.Context, namespace string, names []string) ([]Claim, bool)
	// DependentsWritten returns the latest write to a ConfigMap, Service, PodDisruptionBudget or CronJob that the owner controls in a namespace.
	DependentsWritten(ctx context.Context, of object.Ref, namespace string) time.Time
	// IsAutoscaled is false unless an autoscaler is known to aim at the workload.
	IsAutoscaled(ctx context.Context, ref object.Ref) bool
}

// Blind is a Source that reads nothing. One that reads only some things embeds it.
type Blind struct{ Time time.Time }

// Now implements Source.
func (b Blind) Now() time.Time { return b.Time }

// Owner implements Source.
func (Blind) Owner(context.Context, *config.OwnerRef) owner.Owner { return owner.Owner{} }

// Workloads implements Source.
func (Blind) Workloads(context.Context, *config.OwnerRef, *workload.Kind) ([]*workload.Workload, bool) {
	return nil, false
}

// Pods implements Source.
func (Blind) Pods(context.Context, *workload.Workload) ([]workload.Pod, bool) { return nil, false }

// Revisions implements Source.
func (Blind) Revisions(context.Context, *workload.Workload) ([]workload.Revision, bool) {
	return nil, false
}

// Events implements Source.
func (Blind) Events(context.Context, object.Ref) ([]Event, bool) { return nil, false }

// Claims implements Source.
func (Blind) Claims(context.Context, string, []string) ([]Claim, bool) { return nil, false }

// IsAutoscaled implements Source.
func (Blind) IsAutoscaled(context.Context, object.Ref) bool { return false }

// DependentsWritten implements Source.
func (Blind) DependentsWritten(context.Context, object.Ref, string) time.Time { return time.Time{} }
