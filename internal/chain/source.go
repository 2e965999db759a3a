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
// ErrWithheld and ErrNotSaved are final answers. Any other error is a failed read, which may work the next time.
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
	// Release returns the release that an object's labels or annotations name, or nil unless that release deploys it.
	Release(ctx context.Context, origin owner.Origin, deployed object.Ref) (*Release, error)
	// Marked returns the workloads and custom resources that have a release's labels or annotations.
	Marked(ctx context.Context, release *Release) ([]object.Ref, error)
	// Pods returns a workload's pods. For the StatefulSet db that is every pod named like db-0, whoever controls it.
	Pods(ctx context.Context, w *workload.Workload) ([]workload.Pod, error)
	// ControlledPods returns the unfinished pods that a custom resource controls with no built-in workload between.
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
	// Dependents returns the writes to the ConfigMaps, Services, PodDisruptionBudgets and CronJobs of an owner.
	Dependents(ctx context.Context, of object.Ref, namespace string) ([]Write, error)
	IsAutoscaled(ctx context.Context, ref object.Ref) (bool, error)
	// IsPruned is true of a field that the API server drops because the custom resource's schema lacks it.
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
	answers := []error{ErrWithheld, ErrNotSaved, ErrNotFound, errNoOwner}
	return err != nil && !slices.ContainsFunc(answers, func(answer error) bool { return errors.Is(err, answer) })
}

// Unread is a kind of object that a source did not give.
type Unread struct {
	Kind string
	Err  error
}

// noteUnread notes the error of a read, if there is one. Each kind is noted once as withheld and once as failed.
func (n *Node) noteUnread(kind string, err error) {
	isKnown := func(earlier Unread) bool { return earlier.Kind == kind && HasFailed(earlier.Err) == HasFailed(err) }
	if err != nil && !slices.ContainsFunc(n.Unread, isKnown) {
		n.Unread = append(n.Unread, Unread{kind, err})
	}
}

// failedRead returns the verdict after a failed read, or nil. Nothing passes then, as the unread object might hold it.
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
	return because(Unconfirmed, "%s could not be read: %s", what, cause).by(ByFailedRead)
}

// Write is a manager's latest write to an object.
type Write struct {
	Manager string
	Time    time.Time
}

// WritesTo returns the writes in an object's managedFields, without those to its status.
func WritesTo(stored *object.Object) []Write {
	var writes []Write
	for _, entry := range stored.Managed {
		if !entry.IsStatus() {
			writes = append(writes, Write{entry.Manager, entry.Time})
		}
	}
	return writes
}
