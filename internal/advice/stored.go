package advice

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Environment is what surrounds a set.
type Environment struct {
	Now time.Time
	// Policy has no Mode where the default is unknown.
	Policy config.Settings
	// Namespace is nil where it is unknown.
	Namespace *config.Namespace
	// LeftOut marks a namespace that the webhook configuration does not select.
	LeftOut      bool
	Installation Installation
	// GuardRights says what the guard may do with this very owner if it must be exact, and else with its kind. It is nil for a file.
	GuardRights func(of object.Ref, exactly bool) GuardRights
}

func (e Environment) guardRights(of object.Ref, exactly bool) GuardRights {
	if e.GuardRights == nil {
		return GuardRights{}
	}
	return e.GuardRights(of, exactly)
}

// Installation is whether the guard is registered in the set's cluster. For a file it is taken to be.
type Installation string

// What is known of the installation.
const (
	Installed      Installation = ""
	NotInstalled   Installation = "absent"
	MaybeInstalled Installation = "unknown"
)

// Stored is a workload as it stands, whole. It lives for one report, and is not safe for concurrent use.
type Stored struct {
	set      *object.Object
	workload *workload.Workload
	setting  Environment
	// holdings is nil for a workload with no owner.
	holdings *ownership.Holdings
	recorded ownership.Record
	// wasReverted is true if the record lists an edit that the operator has taken back.
	wasReverted bool
	// absentKind is the kind that the workload's labels name, where the cluster has no such kind.
	absentKind string
	// hasPrintedOrphaning is true once the steps include the delete after which a paused operator may run again.
	hasPrintedOrphaning bool
}

// Open reads a workload.
func Open(live *object.Object, setting Environment) *Stored {
	return OpenComparing(live, setting, workload.AllFields)
}

// OpenComparing is Open for a caller that keeps many workloads, and knows which fields their owners have.
func OpenComparing(live *object.Object, setting Environment, compared workload.Compared) *Stored {
	c := &Stored{set: live, setting: setting, holdings: ownership.Of(live, setting.Policy.Catalog)}
	if c.holdings == nil {
		c.workload = workload.Read(live, compared)
		return c
	}
	c.workload = c.holdings.Workload(compared)
	c.recorded, _ = ownership.ParseRecord(live.Annotation(ownership.RecordAnnotation)) // one that cannot be read lists nothing
	listed := c.recorded.Count()
	c.recorded.Prune(c.holdings)
	c.wasReverted = c.recorded.Count() < listed
	return c
}

// Workload returns what is kept of it.
func (c *Stored) Workload() *workload.Workload { return c.workload }

// Summarise returns what the workload and its owner show by themselves. Report.Add completes it to the short report that scan lists.
func (c *Stored) Summarise(of owner.Owner) *Report {
	around := evidence{Owner: of}
	if c.holdings != nil {
		around.Guard = c.setting.guardRights(c.holdings.Owner.Ref, of.Override.Given())
	}
	return c.report(around)
}

// Explain returns the full report on the workload of a node.
func (c *Stored) Explain(ctx context.Context, source chain.Source, node *chain.Node) *Report {
	w, around := node.Workload, c.readAll(ctx, source, node)
	if c.holdings != nil && w.Ties == nil {
		around.Owner.Presence = owner.NoSuchKind
	}
	report := c.report(around)
	report.Add(node)
	report.Rollout.Pods, report.Rollout.Changes = w.Strip(w.Evidence), c.pendingChanges(w, around.Revisions)
	report.sayWhyHeld(ctx, source, w, c.setting.Policy.Catalog)
	report.Notes = append(report.Notes, configNotes(ctx, source, w)...)
	report.Managers, report.Findings = managersOf(c.set, c.holdings), findingsAmong(around.Events)

	var values *chain.Finder
	if c.holdings != nil {
		values = chain.NewFinder(c.holdings, w.Ties, around.Revisions)
		report.Chain = w.AllLinks(c.setting.Policy.Exemptions)
	}
	if around.Owner.Presence == owner.Present {
		onOwner, _ := source.Events(ctx, around.Owner.Ref)
		report.OwnerStatus.Warnings = chain.LatestWarnings(onOwner, recentOwnerEvents)
	}
	report.ByHand = c.waysRound(report, around)
	releaseSteps := report.addRelease(ctx, source, node)
	report.Next = slices.Concat(releaseSteps, stepsAbove(node), c.nextSteps(report, values, around))
	if accept := Acceptance(verdictFor(node)); accept != nil && report.ForeignFields == nil {
		report.Next = append(report.Next, *accept)
	}
	return report
}

func (c *Stored) report(around evidence) *Report {
	if c.holdings != nil && c.holdings.Owner.ByLabelsAlone && around.Owner.Presence == owner.NoSuchKind {
		c.holdings, c.absentKind = nil, c.holdings.Owner.Profile.Owner
	}
	ref, setting := c.workload.Ref, c.setting
	report := &Report{
		apiVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, HasManagedFields: len(c.set.Managed) > 0,
		Recorded: c.recorded.Edits, Installation: setting.Installation, Override: c.activeOverride(around),
	}
	var of *config.OwnerRef
	if c.holdings != nil {
		of = c.holdings.Owner
		report.Owner, report.RecreatedBy = &of.Ref, c.recreatedBy(around.Owner)
	}
	if setting.Namespace != nil && setting.Installation != NotInstalled {
		report.Mode, report.ModeSource = setting.Policy.ModeFor(*setting.Namespace, of)
	}
	if report.Mode == "" {
		report.ModeSource = ""
	}

	report.NotGuarded = c.whyNotGuarded(report.Mode)
	if setting.Installation == NotInstalled {
		report.NotGuarded = strings.TrimSuffix("not installed; "+report.NotGuarded, "; ")
	}
	report.Guarded, report.isOfUnguardedKind = report.NotGuarded == "", c.isOfUnguardedKind()
	if report.Guarded && of.Ref.IsCustom() && around.Guard.Known && !around.Guard.Owner {
		report.PartlyCovered = "stsguard may not read " + of.Profile.Owner
	}
	if of == nil {
		report.ManagedBy = owner.OriginOf(c.set)
	}
	return report
}

// activeOverride goes by what the guard can see.
func (c *Stored) activeOverride(around evidence) *config.Override {
	onWorkload := cmp.Or(c.workload.Override, config.OverrideOn(config.OnWorkload, c.set))
	of := around.Owner
	if around.Guard.Known && !around.Guard.Owner {
		of = owner.Owner{}
	}
	onNamespace := ptr.Deref(c.setting.Namespace, config.Namespace{}).Override
	overrides := chain.Overrides([]config.Override{onWorkload}, of, !around.Guard.MissesOverrides, onNamespace)
	return c.setting.Policy.Overrides.Active(c.setting.Now, overrides...)
}

func (c *Stored) isOfUnguardedKind() bool {
	return c.holdings != nil && !c.setting.Policy.Catalog.Guards(c.workload.Kind.Name, c.holdings.Owner)
}

func (c *Stored) whyNotGuarded(mode config.Mode) string {
	switch nearly := c.setting.Policy.Catalog.NearlyMatching(c.set); {
	case c.absentKind != "":
		return "its labels name the kind " + c.absentKind + ", which this cluster does not have"
	case c.holdings == nil && nearly != nil:
		return fmt.Sprintf("it has the labels of a %s, but none called %s; set match.ownerNameLabel", nearly.GroupKind().Kind, nearly.Match.OwnerNameLabel)
	case c.holdings == nil:
		return "no controller ownerReference or profile labels"
	case c.isOfUnguardedKind():
		return "the config's workloads leave out " + c.workload.Kind.Name + "s of this owner"
	case c.set.Terminating():
		return "terminating"
	case !mode.Speaks():
		return "mode is off"
	case c.setting.LeftOut:
		return "the webhook leaves this namespace out"
	}
	return ""
}
