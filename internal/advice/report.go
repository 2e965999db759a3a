package advice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Report describes one workload.
type Report struct {
	apiVersion string
	isAlone    bool
	// RunsTwoBuilds is true where the pods have different digests of one tag. A note says which.
	RunsTwoBuilds bool `json:"-"`

	Kind      string      `json:"kind"`
	Namespace string      `json:"namespace"`
	Name      string      `json:"name"`
	Owner     *object.Ref `json:"owner,omitempty"`
	// Mode is empty where it could not be read, or the guard is not installed.
	Mode       config.Mode       `json:"mode,omitempty"`
	ModeSource config.ModeSource `json:"modeSource,omitempty"`
	Guarded    bool              `json:"guarded"`
	// NotGuarded is the reason when Guarded is false.
	NotGuarded string `json:"notGuarded,omitempty"`
	// PartlyCovered says why a guarded workload gets no warnings on its owner and no monitoring of it.
	PartlyCovered string `json:"partlyCovered,omitempty"`
	// ManagedBy is what deploys a workload that has no owner.
	ManagedBy         owner.Origin `json:"managedBy,omitzero"`
	isOfUnguardedKind bool
	// Installation is "absent", or "unknown" where it could not be read. Guarded then goes by the rules alone.
	Installation     Installation     `json:"installation,omitempty"`
	HasManagedFields bool             `json:"hasManagedFields"`
	ForeignFields    []ForeignField   `json:"foreignFields,omitempty"`
	Rollout          Rollout          `json:"rollout"`
	Override         *config.Override `json:"override,omitempty"`

	// RecreatedBy names the tool that made the set anew in its operator's place.
	RecreatedBy string                   `json:"recreatedBy,omitempty"`
	Recorded    []ownership.RecordedEdit `json:"recordedEdits,omitempty"`

	// OwnerStatus is absent where the owner was not read.
	OwnerStatus *OwnerStatus `json:"ownerStatus,omitempty"`
	// Generator is the nearest owner above that one which is not applied.
	Generator *Generator `json:"generator,omitempty"`
	// Release deploys the topmost owner, or the workload itself. HandPatches are what people have changed in that owner.
	Release     *ReleaseStatus    `json:"release,omitempty"`
	HandPatches []owner.HandPatch `json:"ownerPatchedByHand,omitempty"`
	// Done is true if the workload's rollout is complete, and each owner above it is applied.
	Done bool `json:"done"`
	// LaggingSibling is the workload that the owner's state is about, where that is another one.
	LaggingSibling *object.Ref           `json:"laggingSibling,omitempty"`
	RestartLoop    *workload.RestartLoop `json:"restartLoop,omitempty"`
	// Notes are worth knowing, and no fault.
	Notes []string `json:"notes,omitempty"`

	// The rest is filled in by explain alone.
	Chain    []chain.Link   `json:"chain,omitempty"`
	Managers []Manager      `json:"managers,omitempty"`
	Findings []chain.Event  `json:"recentFindings,omitempty"`
	Next     []finding.Step `json:"next,omitempty"`
	// ByHand is the ways to edit the set all the same.
	ByHand []finding.Step `json:"editByHand,omitempty"`
}

// Generator is an owner that generates another.
type Generator struct {
	Object  object.Ref  `json:"object"`
	State   chain.State `json:"state"`
	Message string      `json:"message"`
}

// Ref names the workload, or the owner or release that has a report of its own.
func (r *Report) Ref() object.Ref {
	return object.Ref{APIVersion: r.apiVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// AddFlags gives them to every command in the report.
func (r *Report) AddFlags(flags []string) {
	for _, steps := range [][]finding.Step{r.Next, r.ByHand} {
		for i := range steps {
			steps[i].AddFlags(flags)
		}
	}
	for i := range r.Rollout.Blockers {
		r.Rollout.Blockers[i].Next.AddFlags(flags)
	}
}

// Add adds what the chain says of the workload and of the owners above it.
func (r *Report) Add(node *chain.Node) {
	w := node.Workload
	r.Rollout, r.Notes, r.Done = rolloutOf(w), resizeNotes(w), node.Holder() == nil
	r.RunsTwoBuilds = w.MixedBuilds != ""
	for _, caveat := range node.Caveats {
		r.Notes = append(r.Notes, strings.ToUpper(caveat[:1])+caveat[1:]+".")
	}
	if w.Ties == nil {
		return
	}
	verdict := verdictFor(node)
	r.ForeignFields, r.RestartLoop = foreignFields(w), w.RestartLoop
	r.OwnerStatus = StatusOf(w.Ties.Tree.Owner, verdict)
	if verdict.Workload.Name != "" && !workload.IsSame(w.Ref, verdict.Workload) {
		r.LaggingSibling = &verdict.Workload
	}
	if above := generatorOf(node); above != nil {
		r.Generator = &Generator{Object: above.Ref, State: above.State, Message: above.Summary}
	}
}

// generatorOf returns the nearest owner above a workload's own that does not pass, or nil.
func generatorOf(node *chain.Node) *chain.Node {
	if node.Parent == nil {
		return nil
	}
	if above := node.Parent.Parent.Holder(); above != nil && !above.IsRelease() {
		return above
	}
	return nil
}

func stepsAbove(node *chain.Node) []finding.Step {
	if above := generatorOf(node); above != nil {
		return []finding.Step{OwnerStep(above.Tree, above.Verdict)}
	}
	return nil
}

// verdictFor prefers what a workload itself lacks, where the owner's state is about one of its siblings.
func verdictFor(node *chain.Node) chain.Verdict {
	if node.Parent == nil || node.Parent.IsRelease() {
		return node.Verdict // it was assessed without its siblings
	}
	whole := node.Parent.Verdict
	if whole.Workload.Name == "" || workload.IsSame(node.Ref, whole.Workload) {
		return whole
	}
	if own := node.OwnersVerdict(); own.Workload.Name != "" && own.State != chain.Settling && own.State != chain.Applied {
		return own
	}
	return whole
}

// Alone reports on a release, or on an owner of which no workload was found. Its Kind is theirs.
func Alone(node *chain.Node, isFromFile bool) *Report {
	ref := node.Ref
	report := &Report{
		apiVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, isAlone: true, NotGuarded: "it is no workload", Done: node.Done,
		Rollout: Rollout{State: workload.Unknown, Summary: "no workload of it was found"}, HandPatches: node.HandPatches(),
	}
	if node.IsRelease() {
		report.Release = releaseStatusOf(node)
	} else {
		report.Owner, report.OwnerStatus = &ref, &OwnerStatus{State: node.State, Message: node.Summary}
	}
	if node.Tree != nil && node.Tree.Owner.Presence != owner.Unread {
		report.OwnerStatus = StatusOf(node.Tree.Owner, node.Verdict)
	}
	if !node.Passes && (!isFromFile || node.Verdict.Cause != chain.ByUnread) {
		report.Next = []finding.Step{stepFor(node)}
	}
	if accept := Acceptance(node.Verdict); accept != nil {
		report.Next = append(report.Next, *accept)
	}
	switch {
	case node.Done:
		report.Rollout = Rollout{State: workload.Complete, Summary: "it has no workload"}
	case node.IsRelease():
		report.Rollout.Summary = "what it deploys has its own report"
	case isFromFile:
		report.Rollout.Summary = "its workloads are not in the file"
		kinds := strings.ToLower(ref.GroupKind().String()) + ",statefulsets,deployments,daemonsets,controllerrevisions,replicasets,pods,events"
		save := text.Command("kubectl", "get", kinds, "-n", cmp.Or(ref.Namespace, "default"), "-o", "yaml", "--show-managed-fields")
		report.Next = append(report.Next, say("To follow a change down to the pods, save the rest too:").With(save))
	}
	return report
}

// IsAlone is true of a report from Alone.
func (r *Report) IsAlone() bool { return r.isAlone }

// NeedsAttention is what --exit-code goes by. A kind that the config leaves out is only a preview.
func (r *Report) NeedsAttention() bool { return r.hasFault() && !r.isOfUnguardedKind }

func (r *Report) hasFault() bool {
	return r.Rollout.State == workload.Held || r.RecreatedBy != "" || r.RestartLoop != nil || slices.ContainsFunc(r.ForeignFields, func(f ForeignField) bool { return f.Protected })
}

// IsClean is what --strict goes by: the chain is done from the source down, and nobody has edited the owner or the workload by hand.
func (r *Report) IsClean() bool {
	return r.Done && !r.hasFault() && !r.Release.Holds() && !r.IsPatchedByHand()
}
