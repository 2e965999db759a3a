package record

import (
	"context"
	"errors"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
)

const (
	// holdFor is how long the webhook holds an owner's write to note it. The note goes on for up to noteTimeout.
	holdFor, noteTimeout = 250 * time.Millisecond, 5 * time.Second
	// The API server starts a write over if the owner's status changed meanwhile, so holding it each time could
	// keep it from ever landing. After one hold has timed out, that owner's writes are not held for holdNoneFor.
	holdNoneFor = 10 * time.Second
	// maxNotes bounds the notes that are being written at one time.
	maxNotes    = 256
	maxAccounts = 5
	// A refusal that recurs is noted again after renoteAfter. With its old time, a revert would seem to have ended it.
	renoteAfter = time.Minute
)

// Owners reads an owner from a watch where it can.
type Owners interface {
	Owner(ctx context.Context, of *config.OwnerRef, since time.Time) (owner.Owner, error)
	MayNotWatch(ctx context.Context, of *config.OwnerRef) bool
}

// Notes writes what the webhook learns into the RolloutChecks' status. It implements admission.Records.
type Notes struct {
	store  *Store
	owners Owners
	log    *zap.Logger

	room     *semaphore.Weighted
	timedOut *lru.Cache[Key, time.Time]
	failures prometheus.Counter
	logging  rate.Sometimes
}

// NewNotes returns notes that are written through the store.
func NewNotes(store *Store, owners Owners, log *zap.Logger, registry prometheus.Registerer) *Notes {
	timedOut, _ := lru.New[Key, time.Time](maxNotes) // fails only for a size below one
	return &Notes{
		store: store, owners: owners, log: log,
		room: semaphore.NewWeighted(maxNotes), timedOut: timedOut, logging: rate.Sometimes{Interval: time.Minute},
		failures: promauto.With(registry).NewCounter(prometheus.CounterOpts{
			Name: "stsguard_check_notes_dropped_total",
			Help: "Changes, refusals and accounts that the webhook could not note in a RolloutCheck.",
		}),
	}
}

// start runs a write in the background. The channel is closed at its end.
func (n *Notes) start(write func(context.Context) error) <-chan struct{} {
	ended := make(chan struct{})
	if !n.room.TryAcquire(1) {
		n.failed(errors.New("too many notes are under way"))
		close(ended)
		return ended
	}
	go func() {
		defer close(ended)
		defer n.room.Release(1)
		// The webhook's own recovery does not reach this goroutine.
		defer func() {
			if recover() != nil {
				n.failed(errors.New("internal error"))
			}
		}()
		ctx, cancel := context.WithTimeout(context.Background(), noteTimeout)
		defer cancel()
		if err := write(ctx); err != nil {
			n.failed(err)
		}
	}()
	return ended
}

func (n *Notes) failed(err error) {
	n.failures.Inc()
	n.logging.Do(func() { n.log.Warn("could not write to a RolloutCheck", zap.Error(err)) })
}

// NoteChange implements admission.Records.
func (n *Notes) NoteChange(ctx context.Context, of *config.OwnerRef, key string, change rolloutcheck.Admitted) {
	ended := n.start(func(ctx context.Context) error { return n.markNotReady(ctx, of, key, change) })
	if at, isKnown := n.timedOut.Get(KeyOf(of.Ref)); isKnown && time.Since(at) < holdNoneFor {
		return
	}
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(holdFor):
		n.timedOut.Add(KeyOf(of.Ref), time.Now())
	}
}

func (n *Notes) markNotReady(ctx context.Context, of *config.OwnerRef, key string, change rolloutcheck.Admitted) error {
	// Anyone who reaches our port can make up a review. Only someone who may read the owner knows its uid.
	if change.Generation > 1 && n.store.recordOf(KeyOf(of.Ref)).Owner.UID != change.OwnerUID {
		if read, err := n.owners.Owner(ctx, of, time.Time{}); err != nil || read.Ref.UID != change.OwnerUID {
			return err
		}
	}
	patch := statusPatch{
		Admitted:   map[string]rolloutcheck.Admitted{key: change},
		Conditions: notStoredYet.conditions(0, time.Now()),
	}
	var writes errgroup.Group
	if of.Ref.Namespace != "" {
		writes.Go(func() error { return n.patchRecord(ctx, of.Ref, patch) })
	}
	for _, check := range n.store.checksOf(KeyOf(of.Ref)) {
		if !check.isRecord || of.Ref.Namespace == "" {
			writes.Go(func() error { return n.store.patchStatus(ctx, check.Owner.Namespace, check.Name, patch) })
		}
	}
	return writes.Wait()
}

// patchRecord creates the record if there is none, with no ownerReference yet. The owner may not be stored,
// and the garbage collector would then delete the record.
func (n *Notes) patchRecord(ctx context.Context, of object.Ref, patch statusPatch) error {
	record := rolloutcheck.NewRecord(of)
	err := n.store.patchStatus(ctx, record.Namespace, record.Name, patch)
	if !apierrors.IsNotFound(err) {
		return err
	}
	if _, err := n.store.create(ctx, record); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return n.store.patchStatus(ctx, record.Namespace, record.Name, patch)
}

// Accounts implements admission.Records.
func (n *Notes) Accounts(of object.Ref) []string { return n.store.recordOf(KeyOf(of)).accounts }

// NoteAccount implements admission.Records.
func (n *Notes) NoteAccount(of *config.OwnerRef, user string) {
	if accounts := n.Accounts(of.Ref); !slices.Contains(accounts, user) {
		latest := slices.Concat([]string{user}, accounts[:min(len(accounts), maxAccounts-1)])
		n.noteInBackground(of, statusPatch{OperatorAccounts: latest})
	}
}

// NoteRefusal implements admission.Records.
func (n *Notes) NoteRefusal(of *config.OwnerRef, workloadUID string, refusal rolloutcheck.Refusal) {
	noted := n.store.recordOf(KeyOf(of.Ref)).refusals[workloadUID]
	if noted.Generation != refusal.Generation || refusal.Time.Sub(noted.Time.Time) >= renoteAfter {
		n.noteInBackground(of, statusPatch{Refusals: map[string]rolloutcheck.Refusal{workloadUID: refusal}})
	}
}

// noteInBackground is for the operator's writes, which may come many times a second.
// So it makes no call to the API server for an owner that can have no record.
func (n *Notes) noteInBackground(of *config.OwnerRef, patch statusPatch) {
	if !n.store.mirror.IsCurrent() || !of.Ref.IsCustom() {
		return
	}
	n.start(func(ctx context.Context) error {
		if n.owners.MayNotWatch(ctx, of) {
			return nil
		}
		// The watch may not have a new owner yet, and its operator may never write again.
		if read, err := n.owners.Owner(ctx, of, time.Time{}); read.Presence != owner.Present {
			return err
		}
		return n.patchRecord(ctx, of.Ref, patch)
	})
}
