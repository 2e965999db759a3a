package chain

import (
	"context"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Known is a Source that reads nothing: it has one owner and its workloads, and answers ErrWithheld for the rest.
// A Source that can read only a few kinds embeds it.
type Known struct {
	Time time.Time
	Of   owner.Owner
	All  []*workload.Workload
	// Unwatched are the kinds of which the owner may have more workloads.
	Unwatched []*workload.Kind
}

// Now implements Source.
func (k Known) Now() time.Time { return k.Time }

// Owner implements Source.
func (k Known) Owner(context.Context, *config.OwnerRef) (owner.Owner, error) {
	if k.Of.Presence == owner.Unread {
		return k.Of, ErrWithheld
	}
	return k.Of, nil
}

// Workloads implements Source.
func (k Known) Workloads(_ context.Context, _ *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, error) {
	if slices.Contains(k.Unwatched, kind) {
		return nil, ErrWithheld
	}
	return slices.DeleteFunc(slices.Clone(k.All), func(w *workload.Workload) bool { return w.Kind != kind }), nil
}

// Record implements Source.
func (Known) Record(context.Context, object.Ref) (*rolloutcheck.Check, error) {
	return nil, ErrWithheld
}

// Generated implements Source.
func (Known) Generated(context.Context, *config.OwnerRef) ([]*config.OwnerRef, error) {
	return nil, nil
}

// Object implements Source.
func (Known) Object(context.Context, object.Ref) (*object.Object, error) {
	return nil, ErrWithheld
}

// Release implements Source.
func (Known) Release(context.Context, owner.Origin, object.Ref) (*Release, error) {
	return nil, ErrWithheld
}

// Marked implements Source.
func (Known) Marked(context.Context, *Release) ([]object.Ref, error) {
	return nil, ErrWithheld
}

// Pods implements Source.
func (Known) Pods(context.Context, *workload.Workload) ([]workload.Pod, error) {
	return nil, ErrWithheld
}

// ControlledPods implements Source.
func (Known) ControlledPods(context.Context, object.Ref) ([]*object.Object, error) {
	return nil, ErrWithheld
}

// Config implements Source.
func (Known) Config(context.Context, object.Ref) ([]DataWrite, error) {
	return nil, ErrWithheld
}

// Budgets implements Source.
func (Known) Budgets(context.Context, string) ([]Budget, error) {
	return nil, ErrWithheld
}

// Deleted implements Source.
func (Known) Deleted(context.Context, string) ([]object.Ref, error) {
	return nil, ErrWithheld
}

// Revisions implements Source.
func (Known) Revisions(context.Context, *workload.Workload) ([]workload.Revision, error) {
	return nil, ErrWithheld
}

// Events implements Source.
func (Known) Events(context.Context, object.Ref) ([]Event, error) {
	return nil, ErrWithheld
}

// Claims implements Source.
func (Known) Claims(context.Context, string, []string) ([]Claim, error) {
	return nil, ErrWithheld
}

// Dependents implements Source.
func (Known) Dependents(context.Context, object.Ref, string) ([]Write, error) {
	return nil, ErrWithheld
}

// IsAutoscaled implements Source.
func (Known) IsAutoscaled(context.Context, object.Ref) (bool, error) {
	return false, ErrWithheld
}

// IsPruned implements Source.
func (Known) IsPruned(context.Context, object.Ref, field.Path) bool { return false }
