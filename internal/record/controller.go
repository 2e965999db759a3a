package record

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Cluster is what the controller reads. Each source reads one namespace, so a check reveals nothing of another.
type Cluster interface {
	IsCurrent() bool
	Watched(namespace string) chain.Source
	Live(namespace string) chain.Source
	ReleaseOf(ctx context.Context, deployed object.Ref, origin owner.Origin) (object.Ref, bool)
	Covers(ctx context.Context, settings config.Settings, of *config.OwnerRef) (bool, error)
}

// Controller brings all the checks of one owner up to date together.
type Controller struct {
	Store   *Store
	Cluster Cluster
	Options chain.Options
	Journal *Journal
	// Wake has another owner reconciled.
	Wake func(Key)
	// WriteEvent writes an Event once for each identity.
	WriteEvent func(ctx context.Context, subject object.Ref, found finding.Finding, identity string) error

	mu sync.Mutex
	// busy has the owners with a check that is not ready yet.
	busy map[Key]*busyOwner
}

// busyOwner is kept from one reconcile of an owner to the next. These never overlap, so it needs no lock.
type busyOwner struct {
	memory chain.Memory
	// announced has the last Event on each release.
	announced map[owner.Origin]string
}

func (c *Controller) markBusy(key Key) *busyOwner {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.busy == nil {
		c.busy = map[Key]*busyOwner{}
	}
	if c.busy[key] == nil {
		c.busy[key] = &busyOwner{announced: map[owner.Origin]string{}}
	}
	return c.busy[key]
}

func (c *Controller) markAtRest(key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.busy, key)
}

func (c *Controller) busyOwners(key Key) (count int, hasKey bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.busy), c.busy[key] != nil
}

// reconciling is the state of one reconcile.
type reconciling struct {
	*Controller
	key    Key
	source chain.Source
	// record is nil if there is none.
	record   *rolloutcheck.Check
	declared []*rolloutcheck.Check
	// asAssessed is the record without the history of a deleted owner of the same name. It is empty if there is none.
	asAssessed rolloutcheck.Check
	state      *busyOwner
	// written has the statuses as this reconcile leaves them.
	written []*rolloutcheck.Check
}

// Reconcile reads the checks before the owner. If the webhook marks a check in between, the write of that check's
// status meets a conflict, and the reconcile starts over.
func (c *Controller) Reconcile(ctx context.Context, key Key) (reconcile.Result, error) {
	if isAtRest, err := c.isAtRest(ctx, key); isAtRest || err != nil {
		return reconcile.Result{}, err
	}
	r := &reconciling{Controller: c, key: key, source: c.Cluster.Live(key.Namespace), state: c.markBusy(key)}
	if err := r.readChecks(ctx); err != nil {
		return reconcile.Result{}, err
	}
	own, err := r.keepRecord(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	failure := own.failure()
	for _, check := range r.declared {
		found := r.assessDeclared(ctx, check, own)
		if err := r.write(ctx, check, found.statusOf(check), found); err != nil {
			return reconcile.Result{}, err
		}
		failure = cmp.Or(failure, found.failure())
	}
	if failure != nil {
		return reconcile.Result{}, failure
	}
	return r.next(own), nil
}

// mayBeOwner is false of a release, such as a HelmRelease, because following one would read other namespaces.
func mayBeOwner(ref object.Ref) bool {
	return ref.IsCustom() && owner.ToolOf(ref) == "" && !rolloutcheck.Is(ref)
}

func (r *reconciling) readChecks(ctx context.Context) (err error) {
	for _, summary := range r.Store.checksOf(r.key) {
		if summary.isRecord {
			continue
		}
		check, err := r.Store.get(ctx, r.key.Namespace, summary.Name)
		if err != nil {
			return err
		}
		if check != nil && KeyOf(check.Owner()) == r.key {
			r.declared = append(r.declared, check)
		}
	}
	if mayBeOwner(r.key.ref()) {
		r.record, err = r.Store.get(ctx, r.key.Namespace, rolloutcheck.RecordName(r.key.ref()))
	}
	return err
}

// withRecord is a source that gives the record as this reconcile has read it.
type withRecord struct {
	chain.Source
	key    Key
	record *rolloutcheck.Check
}

func (s withRecord) Record(ctx context.Context, of object.Ref) (*rolloutcheck.Check, error) {
	if KeyOf(of) == s.key {
		return s.record, nil
	}
	return s.Source.Record(ctx, of)
}

func (r *reconciling) assess(ctx context.Context, target chain.Target, isStrict bool) assessment {
	options := r.Options
	options.Memory, options.KeepsRecord = &r.state.memory, true
	options.OneNamespace, options.AcceptsUnconfirmed = r.key.Namespace, !isStrict
	node := chain.Assess(ctx, withRecord{r.source, r.key, &r.asAssessed}, target, options)
	found := assessment{verdict: verdictOn(node), node: node, now: r.source.Now()}
	read := node.Tree.Owner
	found.stored = rolloutcheck.Version{Ref: read.Ref, Generation: read.Generation}
	if found.isReady && !r.isStored(ctx, node) {
		found.verdict = verdict{reason: chain.NotRead, message: "the watch of its workloads is behind"}
		found.isBehind = true
	}
	isClusterScoped := read.Presence == owner.Present && read.Ref.Namespace == ""
	if isClusterScoped && node.Children == nil && !node.HasFailedRead() {
		found.verdict = verdict{reason: chain.OwnerNotApplied, message: "its owner has no workload in this namespace"}
	}
	return found
}

// isStored reports whether the API server still has the workloads at the generations that were assessed.
// They were read from a watch, which can stall unnoticed.
func (r *reconciling) isStored(ctx context.Context, owner *chain.Node) bool {
	for node := range owner.All {
		if node.Workload == nil || node.Workload.Kind == workload.PodGroup {
			continue
		}
		if live, _ := r.source.Object(ctx, node.Ref); live == nil || live.Generation() != node.Workload.Status.Generation {
			return false
		}
	}
	return true
}

// assessDeclared gives a declared check the record's verdict, unless it asks for more or for less.
func (r *reconciling) assessDeclared(ctx context.Context, check *rolloutcheck.Check, own assessment) assessment {
	found := own
	asksOtherwise := check.Spec.Expect != nil || !check.Spec.Strict
	if own.node != nil && asksOtherwise {
		found = r.assess(ctx, chain.Target{Ref: check.Owner(), Declared: expected(check)}, check.Spec.Strict)
	}
	if own.isAwaiting {
		found.verdict = notStoredYet
	}
	return found
}

// expected returns an owner that has only the fields under the check's spec.expect, or nil.
func expected(check *rolloutcheck.Check) *object.Object {
	if check.Spec.Expect == nil {
		return nil
	}
	members := map[string]*field.Node{"spec": field.NewNode(check.Spec.Expect)}
	return &object.Object{Ref: check.Owner(), Node: field.Object(members)}
}

func (r *reconciling) write(ctx context.Context, check *rolloutcheck.Check, status rolloutcheck.Status,
	found assessment) error {
	next := *check
	next.Status = status
	r.written = append(r.written, &next)
	if !isSame(check.Status, status) {
		if err := r.Store.updateStatus(ctx, &next); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	r.announce(ctx, &next, found)
	return nil
}

// isSame compares as the API server stores, with times in whole seconds.
func isSame[T any](a, b T) bool {
	first, _ := json.Marshal(a) // these types always encode
	second, _ := json.Marshal(b)
	return slices.Equal(first, second)
}
