// Package keeper runs the controller and the webhook's notes against a stub, for tests whose time is simulated.
package keeper

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/record"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/test/apistub"
)

// Keeper keeps the record of one owner.
type Keeper struct {
	cluster.Connection
	Settings config.Settings
	// Events gets the message of each Event that the controller writes, behind the name of its subject.
	Events chan string
	// Metrics are those of the latest controller.
	Metrics *prometheus.Registry

	t     *testing.T
	api   *apistub.Server
	owner object.Ref
	store *record.Store
}

// New starts no controller yet.
func New(t *testing.T, api *apistub.Server, of object.Ref) *Keeper {
	t.Helper()
	settings, err := config.Load("")
	require.NoError(t, err)
	api.ServeChecks()
	clock, dated := &cluster.ServerClock{}, rest.CopyConfig(api.Config)
	dated.Wrap(clock.Wrap)
	client := kubernetes.NewForConfigOrDie(dated)
	return &Keeper{
		Connection: cluster.Connection{Client: client, Mapper: api.Mapper, Catalog: settings.Catalog, Clock: clock}, Settings: settings.Settings,
		Events: make(chan string, 1000),
		t:      t, api: api, owner: of, store: record.NewStore(client.Discovery().RESTClient(), dynamic.NewForConfigOrDie(api.Config)),
	}
}

// IsCurrent implements record.Cluster.
func (*Keeper) IsCurrent() bool { return true }

// Watched implements record.Cluster.
func (k *Keeper) Watched(namespace string) chain.Source { return k.Live(namespace) }

// Live implements record.Cluster.
func (k *Keeper) Live(namespace string) chain.Source {
	return cluster.NewReader(k.Connection, namespace)
}

// Covers implements record.Cluster.
func (*Keeper) Covers(context.Context, config.Settings, *config.OwnerRef) (bool, error) {
	return true, nil
}

// ReleaseOf implements record.Cluster.
func (*Keeper) ReleaseOf(_ context.Context, _ object.Ref, origin owner.Origin) (object.Ref, bool) {
	return origin.Ref(), origin.Ref().Kind != ""
}

// Owner implements record.Owners.
func (k *Keeper) Owner(ctx context.Context, of *config.OwnerRef, _ time.Time) (owner.Owner, error) {
	return k.Live(of.Ref.Namespace).Owner(ctx, of)
}

// MayNotWatch implements record.Owners.
func (*Keeper) MayNotWatch(context.Context, *config.OwnerRef) bool { return false }

// Lead runs a new controller, which is woken so long after each change, until stop is called.
func (k *Keeper) Lead(lag time.Duration) (stop func()) {
	k.Metrics = prometheus.NewRegistry()
	controller := &record.Controller{
		Store: k.store, Cluster: k, Wake: func(record.Key) {}, Journal: record.NewJournal(zap.NewNop(), k.Metrics),
		Options: chain.Options{Settings: k.Settings, Settle: chain.DefaultSettle},
		WriteEvent: func(_ context.Context, subject object.Ref, found finding.Finding, _ string) error {
			k.Events <- subject.Kind + "/" + subject.Name + ": " + found.Message
			return nil
		},
	}
	ctx, cancel := context.WithCancel(k.t.Context())
	changes, ended := k.api.Changes(), make(chan struct{})
	go func() {
		defer close(ended)
		for ctx.Err() == nil {
			result, err := controller.Reconcile(ctx, record.KeyOf(k.owner))
			var due <-chan time.Time
			if err != nil {
				due = time.After(20 * time.Millisecond)
			} else if result.RequeueAfter > 0 {
				due = time.After(result.RequeueAfter)
			}
			select {
			case <-changes:
				time.Sleep(lag)
			case <-due:
			case <-ctx.Done():
			}
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}

// Admit does the webhook's part for a change that is about to be stored. That of an owner's creation has no old object.
func (k *Keeper) Admit(old, updated *object.Object) {
	change := rolloutcheck.Change{Generation: updated.Generation(), User: "dev", Time: metav1.NewTime(time.Now().Add(k.api.ClockAhead).Truncate(time.Second))}
	if old != nil {
		change = change.WithPaths(owner.PathsOf(owner.ChangesOf(old, updated)))
	}
	of := &config.OwnerRef{Ref: updated.Ref, Profile: k.Catalog.For(updated.Ref.GroupKind())}
	notes := record.NewNotes(k.store, k, zap.NewNop(), prometheus.NewRegistry())
	notes.NoteChange(k.t.Context(), of, rolloutcheck.AdmittedKey(change.Generation, ""), rolloutcheck.Admitted{Change: change, OwnerUID: updated.Ref.UID})
}

// Record returns an empty check while there is none.
func (k *Keeper) Record() *rolloutcheck.Check {
	name := rolloutcheck.NewRecord(k.owner).Ref()
	raw, err := k.Client.Discovery().RESTClient().Get().AbsPath("/apis", name.APIVersion).
		Namespace(name.Namespace).Resource(rolloutcheck.Resource.Resource).Name(name.Name).DoRaw(k.t.Context())
	check := &rolloutcheck.Check{}
	if !apierrors.IsNotFound(err) {
		require.NoError(k.t, err)
		require.NoError(k.t, json.Unmarshal(raw, check))
	}
	return check
}

// IsReady goes by the record's conditions, as Helm does.
func (k *Keeper) IsReady() bool {
	return meta.IsStatusConditionTrue(k.Record().Status.Conditions, rolloutcheck.Ready)
}
