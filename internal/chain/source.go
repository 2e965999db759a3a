package chain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Source is where a chain is read from: the guard's watches, a live cluster or a saved file. It is safe to share.
//
// An error that is ErrWithheld or ErrNotSaved is an answer. Any other is a read that has failed, and may work the next time.
type Source interface {
	// Now is the time by the API server's clock.
	Now() time.Time
	// Object returns nil for one that does not exist.
	Object(ctx context.Context, ref object.Ref) (*object.Object, error)
	Owner(ctx context.Context, of *config.OwnerRef) (owner.Owner, error)
	Workloads(ctx context.Context, of *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, error)
	// Record returns an owner's record in the namespace of the reference, or nil if it has none.
	Record(ctx context.Context, of object.Ref) (*rolloutcheck.Check, error)
	// Generated returns the owners that this one controls, and below which a workload or a pod lies.
	Generated(ctx context.Context, of *config.OwnerRef) ([]*config.OwnerRef, error)
	// Release returns the one that the marks on an object name, or nil if there is none that deploys it.
	Release(ctx context.Context, origin owner.Origin, deployed object.Ref) (*Release, error)
	// Marked returns the workloads and custom resources that have a release's labels or annotations.
	Marked(ctx context.Context, release *Release) ([]object.Ref, error)
	// Pods returns a workload's pods. Among a StatefulSet's are all that have its name and an ordinal, whoever controls them.
	Pods(ctx context.Context, w *workload.Workload) ([]workload.Pod, error)
	// ControlledPods returns the pods that a custom resource controls with no built-in workload between, but for those that have ended.
	ControlledPods(ctx context.Context, of object.Ref) ([]*object.Object, error)
	// Config returns who has written a ConfigMap or a Secret, and when. It reads only the metadata.
	Config(ctx context.Context, ref object.Ref) ([]DataWrite, error)
	// Budgets returns the PodDisruptionBudgets of a namespace that allow no eviction though their pods are healthy.
	Budgets(ctx context.Context, namespace string) ([]Budget, error)
	// Deleted returns the workloads that no longer exist in a namespace, while pods of theirs still terminate.
	Deleted(ctx context.Context, namespace string) ([]object.Ref, error)
	Revisions(ctx context.Context, w *workload.Workload) ([]workload.Revision, error)
	Events(ctx context.Context, about object.Ref) ([]Event, error)
	Claims(ctx context.Context, namespace string, names []string) ([]Claim, error)
	// Dependents returns the managedFields of the ConfigMaps, Services, PodDisruptionBudgets and CronJobs that an owner controls.
	Dependents(ctx context.Context, of object.Ref, namespace string) ([]Write, error)
	IsAutoscaled(ctx context.Context, ref object.Ref) (bool, error)
	// IsPruned is true of a field that the API server is known to drop, as the custom resource's schema does not have it.
	IsPruned(ctx context.Context, ref object.Ref, path field.Path) bool
}

// The answers of a source that does not have something.
var (
	// ErrWithheld is for what the user or the guard may not read.
	ErrWithheld = errors.New("forbidden")
	// ErrNotSaved is for a kind of which a file has no object.
	ErrNotSaved = errors.New("not in the file")
)

// HasFailed reports whether a read went wrong, and so must be tried again.
func HasFailed(err error) bool {
	return err != nil && !errors.Is(err, ErrWithheld) && !errors.Is(err, ErrNotSaved) && !errors.Is(err, ErrNotFound)
}

// Unread is a kind of object that a source did not give.
type Unread struct {
	Kind string
	Err  error
}

// missed notes the error of a read, if there is one.
func (n *Node) missed(kind string, err error) {
	isKnown := func(earlier Unread) bool { return earlier.Kind == kind && HasFailed(earlier.Err) == HasFailed(err) }
	if err != nil && !slices.ContainsFunc(n.Unread, isKnown) {
		n.Unread = append(n.Unread, Unread{kind, err})
	}
}

// failedRead returns the verdict of a node for which a read has failed, or nil. Whatever was not read might have held it.
func failedRead(unread []Unread) *Verdict {
	for _, one := range unread {
		if HasFailed(one.Err) {
			return notRead(one.Kind+"s", one.Err)
		}
	}
	return nil
}

func notRead(what string, err error) *Verdict {
	cause := text.Clip(err.Error(), 2*finding.MaxMessage)
	return because(Unconfirmed, nil, "%s could not be read: %s", what, cause).by(ByFailedRead, object.Ref{})
}

// Write is a manager's latest write to an object.
type Write struct {
	Manager string
	Time    time.Time
}

// WritesTo leaves out the writes to an object's status.
func WritesTo(stored *object.Object) []Write {
	var writes []Write
	for _, entry := range stored.Managed {
		if !entry.IsStatus() {
			writes = append(writes, Write{entry.Manager, entry.Time})
		}
	}
	return writes
}
