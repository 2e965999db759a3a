package chain

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/once"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

const (
	// maxDepth bounds each walk up or down, as owners and releases may name each other in a circle.
	// It leaves room for a Kustomization of Kustomizations of HelmReleases.
	maxDepth = 4
	// targetsAtOnce is how many targets wait for the API server at the same time.
	targetsAtOnce = 16
)

// Target is a release, an owner or a workload to assess.
type Target struct {
	object.Ref
	// Declared is the object as a manifest has it, or nil.
	Declared *object.Object
	// Revision is what a release must be at, or "" for whatever it has fetched.
	Revision WantedRevision
	// IsListed marks an object that comes from a manifest or a release, and that nobody asked for by name.
	// Such an object may be a ServiceMonitor, and no owner at all.
	IsListed bool
}

// Options is how to judge a chain.
type Options struct {
	config.Settings
	// Settle is how long things must be quiet before an operator that gives no sign counts as finished.
	Settle time.Duration
	// AcceptsCanary passes a rollout whose partition lets the change reach only some pods.
	AcceptsCanary bool
	// AcceptsUnconfirmed passes an owner in the state Unconfirmed.
	AcceptsUnconfirmed bool
	// IgnoresHealth leaves out the owner's own conditions and phase.
	IgnoresHealth bool
	// OneNamespace is set where the source has only that namespace. A cluster-scoped owner may have workloads in others.
	OneNamespace string
	// KeepsRecord is set by the controller, which stores the record and so needs the ties of unchanged workloads too.
	KeepsRecord bool
	// Memory is nil for a caller that assesses only once, as explain does.
	Memory *Memory
}

// Assess reads a target and all that lies below it, and judges them.
func Assess(ctx context.Context, source Source, target Target, options Options) *Node {
	return NewAssessor(source, options).assess(ctx, target, nil)
}

// Assessor is Assess for many targets in one reading of a source. It judges each owner once, and is safe to share.
type Assessor struct {
	source Source
	Options
	// workloadsByOwner has the nodes of all workloads below each owner that was judged.
	workloadsByOwner once.Each[string, map[object.Ref]*Node]
}

// NewAssessor returns an assessor that has judged nothing yet.
func NewAssessor(source Source, options Options) *Assessor {
	return &Assessor{source: source, Options: options}
}

// AssessAll returns a node for each target.
func (a *Assessor) AssessAll(ctx context.Context, targets []Target) []*Node {
	return a.assessAll(ctx, targets, nil)
}

func (a *Assessor) assessAll(ctx context.Context, targets []Target, releases []*Release) []*Node {
	// The owners share one list of workloads. All are read first, so that the list is newer than each of them.
	inParallel(targets, func(_ int, target Target) {
		if workload.KindOf(target.Ref) == nil {
			_, _ = a.source.Owner(ctx, a.Catalog.Reference(target.Ref)) // the source keeps its answer
		}
	})
	nodes := make([]*Node, len(targets))
	inParallel(targets, func(i int, target Target) { nodes[i] = a.assess(ctx, target, releases) })
	return nodes
}

func inParallel(targets []Target, do func(int, Target)) {
	var tasks errgroup.Group
	tasks.SetLimit(targetsAtOnce)
	for i, target := range targets {
		tasks.Go(func() error {
			do(i, target)
			return nil
		})
	}
	_ = tasks.Wait() // none fails
}

// assess takes the releases that lie above the target, the topmost first.
func (a *Assessor) assess(ctx context.Context, target Target, releases []*Release) *Node {
	var node *Node
	switch {
	case owner.ToolOf(target.Ref) != "":
		node = a.assessRelease(ctx, target, releases)
	case workload.KindOf(target.Ref) != nil:
		node = a.assessAlone(ctx, target.Ref)
	default:
		node = a.assessOwner(ctx, ownerTarget{Target: target, of: a.Catalog.Reference(target.Ref)})
		if a.isPlainObject(node) {
			node.Err = errAbout(node.Ref, errNoOwner)
		}
	}
	if target.Declared != nil && node.Err == nil {
		a.compareWithManifest(ctx, node, target.Declared)
	}
	return node.conclude(a.Options)
}

// isPlainObject is true of a ConfigMap or a Job that owns no workload. No operator is about to make one for it.
func (a *Assessor) isPlainObject(node *Node) bool {
	hasNoWorkload := node.Err == nil && node.Verdict.State == Missing && node.Children == nil
	return hasNoWorkload && !node.Ref.IsCustom() && !a.Catalog.Knows(node.Ref.GroupKind())
}

// read returns a whole object, or else the node of one that is gone or could not be read.
func (a *Assessor) read(ctx context.Context, ref object.Ref) (*object.Object, *Node) {
	live, err := a.source.Object(ctx, ref)
	switch {
	case err != nil:
		return nil, &Node{Ref: ref, Err: err, Verdict: *notRead("it", err), Unread: []Unread{{ref.Kind, err}}}
	case live == nil:
		gone := because(Missing, "it is gone, and has not been made anew")
		return nil, &Node{Ref: ref, Err: errAbout(ref, ErrNotFound), Verdict: *gone}
	}
	return live, nil
}

// ErrNotFound is in the Err of a node whose object does not exist.
var ErrNotFound = errors.New("not found")

var errNoOwner = errors.New("is no workload, and owns none")

func errAbout(ref object.Ref, err error) error {
	return fmt.Errorf("%s %w", strings.TrimPrefix(ref.Namespace+"/"+ref.Kind+"/"+ref.Name, "/"), err)
}

// assessAlone is for a workload that was named without its owner, as in wait statefulset/db.
// The owner is judged too, since a change to the owner may not have reached the workload yet.
func (a *Assessor) assessAlone(ctx context.Context, ref object.Ref) *Node {
	live, absent := a.read(ctx, ref)
	if absent != nil {
		return absent
	}
	w := ownership.ReadWorkload(live, a.Catalog)
	if !a.hasOwner(ctx, w) || !w.Owner.Ref.IsCustom() {
		return a.assessWorkload(ctx, w, nil, nil)
	}
	node := *a.below(ctx, w.Owner, w)
	parent := node.Parent
	if parent.Tree.Owner.Gone() {
		node.addCaveat("its owner " + finding.Name(w.Owner.String()) + " does not exist")
	} else if node.Verdict.State == "" {
		node.Tree, node.Verdict = parent.Tree, node.OwnersVerdict()
	}
	node.Parent = nil
	return &node
}

// Around returns the node of a workload that the caller has read. Parent leads up through the workload's Lineage.
func (a *Assessor) Around(ctx context.Context, w *workload.Workload) *Node {
	if !a.hasOwner(ctx, w) {
		return a.assessWorkload(ctx, w, nil, nil)
	}
	lineage := a.Lineage(ctx, w.Owner)
	return a.below(ctx, lineage[len(lineage)-1], w)
}

// hasOwner is false where a chart has copied an operator's labels into a cluster that has no such operator.
func (a *Assessor) hasOwner(ctx context.Context, w *workload.Workload) bool {
	if w.Owner == nil || !w.Owner.ByLabelsAlone {
		return w.Owner != nil
	}
	read, _ := a.source.Owner(ctx, w.Owner) // assessOwner reports the error
	return read.Presence != owner.NoSuchKind
}

// Lineage returns an owner and the owners above it, as far as they can be read: a KafkaNodePool, and then its Kafka.
func (a *Assessor) Lineage(ctx context.Context, of *config.OwnerRef) []*config.OwnerRef {
	lineage := []*config.OwnerRef{of}
	read, _ := a.source.Owner(ctx, of) // assessOwner reports the error
	for range maxDepth {
		if read.Parent.Kind == "" {
			break
		}
		parent := a.Catalog.Reference(read.Parent)
		if read, _ = a.source.Owner(ctx, parent); read.For(parent.Ref).Presence != owner.Present {
			break
		}
		if parent.Ref.IsCustom() {
			lineage = append(lineage, parent)
		}
	}
	return lineage
}

// below returns a workload's node in the tree of one of its owners.
func (a *Assessor) below(ctx context.Context, top *config.OwnerRef, w *workload.Workload) *Node {
	nodes := a.workloadsByOwner.Get(top.Key(), func() map[object.Ref]*Node {
		return a.workloadNodes(ctx, ownerTarget{of: top})
	})
	if node := nodes[w.Ref]; node != nil && node.Workload.Status.Generation >= w.Status.Generation {
		return node
	}
	// The owner's workloads could not be listed, or the caller's copy is newer than the list.
	return a.workloadNodes(ctx, ownerTarget{of: w.Owner, known: w})[w.Ref]
}

func (a *Assessor) workloadNodes(ctx context.Context, target ownerTarget) map[object.Ref]*Node {
	nodes := map[object.Ref]*Node{}
	for node := range a.assessOwner(ctx, target).conclude(a.Options).All {
		if node.Workload != nil {
			nodes[node.Ref] = node
		}
	}
	return nodes
}
