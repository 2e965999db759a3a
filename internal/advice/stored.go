package advice

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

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
}

// Installation is whether the guard is registered in the set's cluster. For a file it is taken to be.
type Installation string

// What is known of the installation.
const (
	Installed      Installation = ""
	NotInstalled   Installation = "absent"
	MaybeInstalled Installation = "unknown"
)

// StoredSet is a set as it stands, with what it shows by itself.
type StoredSet struct {
	set        *object.Object
	setting    Environment
	plan       workload.Plan
	status     workload.Status
	containers func() []workload.Container
	// holdings is nil for a set with no owner.
	holdings *ownership.Holdings
	// traces is all that others have written, and edits the part of it that admission would have judged.
	traces, edits []ownership.PastEdit
	recorded      ownership.Record
	// wasReverted is true if the record lists an edit that the operator has taken back.
	wasReverted bool
	// absentKind is the kind that the set's labels name, where the cluster has no such kind.
	absentKind string
}

// Open reads a set.
func Open(set *object.Object, setting Environment) *StoredSet {
	c := &StoredSet{set: set, setting: setting, plan: workload.PlanOf(set), status: workload.StatusOf(set), holdings: ownership.Of(set, setting.Policy.Catalog)}
	c.containers = sync.OnceValue(func() []workload.Container { return workload.ContainersOf(set.Get("spec", "template", "spec")) })
	if c.holdings != nil {
		c.recorded, _ = ownership.ParseRecord(set.Annotation(ownership.RecordAnnotation)) // one that cannot be read lists nothing
		listed := c.recorded.Count()
		c.recorded.Prune(c.holdings)
		c.wasReverted = c.recorded.Count() < listed
		c.traces = c.holdings.Traces(c.recorded.Removals())
		c.edits = c.holdings.PastEdits(setting.Policy.Exemptions, c.traces)
	}
	return c
}

// Set returns the set.
func (c *StoredSet) Set() *object.Object { return c.set }

// Owner returns the set's owner, or nil.
func (c *StoredSet) Owner() *config.OwnerRef {
	if c.holdings == nil {
		return nil
	}
	return c.holdings.Owner
}

// Outline returns what the set's siblings need to know of it. The set must have an owner.
func (c *StoredSet) Outline() owner.Outline { return owner.OutlineOf(c.holdings, c.traces) }

// RolloutWants is what Rollout has a use for. It spares the reading around the sets that are at rest.
func (c *StoredSet) RolloutWants() Wants {
	state := workload.StateOf(c.plan, c.status)
	unsettled := state != workload.Unknown && state != workload.Complete
	return Wants{Events: unsettled && c.status.Pods < c.plan.Replicas, Revisions: unsettled && c.holdings != nil && c.status.Updated < c.status.Pods}
}

// SummaryWants is what Summarise has a use for.
func (c *StoredSet) SummaryWants() Wants {
	edited := func(names ...string) bool {
		return slices.ContainsFunc(c.edits, func(edit ownership.PastEdit) bool { return edit.Path.Under(names...) })
	}
	wants := c.RolloutWants()
	wants.Owner, wants.Family, wants.Autoscalers = c.holdings != nil, edited(), edited("spec", "replicas")
	wants.Revisions = wants.Revisions || edited("spec", "template")
	return wants
}

// ExplainWants is what Explain has a use for.
func (c *StoredSet) ExplainWants() Wants {
	wants := c.SummaryWants()
	wants.Events, wants.InFull, wants.Family, wants.Guard = true, true, wants.Owner, len(c.edits) > 0
	wants.Revisions = wants.Revisions || c.status.Updated < c.status.Pods || c.status.Lags()
	return wants
}

// Summarise returns the short report that scan lists.
func (c *StoredSet) Summarise(evidence Evidence) *Report {
	report, _ := c.report(evidence, false)
	return report
}

// Explain returns the full report.
func (c *StoredSet) Explain(evidence Evidence) *Report {
	report, values := c.report(evidence, true)
	report.Managers, report.Findings = managersOf(c.set, c.holdings), findingsAmong(evidence.Events)
	if c.holdings != nil {
		report.Chain = chain.Compare(values.Owner, c.Outline(), c.setting.Policy.Exemptions, evidence.Surroundings)
	}
	report.ByHand = c.waysRound(report, evidence)
	report.Next = c.nextSteps(report, values, evidence)
	return report
}

func (c *StoredSet) report(evidence Evidence, inFull bool) (report *Report, values *chain.Finder) {
	if c.holdings != nil && c.holdings.Owner.ByLabelsAlone && evidence.Owner.Presence == owner.NoSuchKind {
		c.holdings, c.edits, c.absentKind = nil, nil, c.holdings.Owner.Profile.Owner
	}
	set, setting := c.set, c.setting
	report = &Report{
		Namespace: set.Ref.Namespace, Name: set.Ref.Name, HasManagedFields: len(set.Managed) > 0,
		Rollout: c.Rollout(evidence, inFull), Notes: c.notes(evidence), Recorded: c.recorded.Edits, Installation: setting.Installation,
	}
	if setting.Namespace != nil && setting.Installation != NotInstalled {
		report.Mode, report.ModeSource = setting.Policy.ModeFor(*setting.Namespace, c.Owner())
	}
	if report.Mode == "" {
		report.ModeSource = ""
	}
	report.Override = config.ActiveOverride(setting.Now, c.overrides(evidence)...)
	if c.holdings != nil {
		state := evidence.Owner.For(c.holdings.Owner.Ref)
		values = chain.NewFinder(c.holdings, chain.Reads{Owner: state, Family: evidence.Family, Revisions: evidence.Revisions})
		report.OwnerStatus = StatusOf(state, evidence.State, evidence.Warnings)
		report.Owner, report.ForeignFields, report.RecreatedBy = new(c.holdings.Owner.Ref), c.foreignFields(evidence, values), c.recreatedBy(state)
	}
	report.NotGuarded = c.whyNotGuarded(report.Mode)
	if setting.Installation == NotInstalled {
		report.NotGuarded = strings.TrimSuffix("not installed; "+report.NotGuarded, "; ")
	}
	report.Guarded = report.NotGuarded == ""
	return report, values
}

// overrides lists those on the set, its owner and its namespace.
func (c *StoredSet) overrides(evidence Evidence) []config.Override {
	limits := c.setting.Policy.Overrides
	onSet := limits.OnSet(c.set, func(manager string) bool { return c.holdings != nil && c.holdings.IsOperator(manager) })
	overrides := []config.Override{onSet}
	if evidence.Guard.HonoursOwnerOverride() {
		overrides = append(overrides, limits.Bound(evidence.Owner.Override))
	}
	if c.setting.Namespace != nil {
		overrides = append(overrides, limits.Bound(c.setting.Namespace.Override))
	}
	return overrides
}

func (c *StoredSet) whyNotGuarded(mode config.Mode) string {
	switch nearly := c.setting.Policy.Catalog.NearlyMatching(c.set); {
	case c.absentKind != "":
		return "its labels name the kind " + c.absentKind + ", which this cluster does not have"
	case c.holdings == nil && nearly != nil:
		return fmt.Sprintf("it has the labels of a %s, but none called %s; set match.ownerNameLabel", nearly.GroupKind().Kind, nearly.Match.OwnerNameLabel)
	case c.holdings == nil:
		return "no controller ownerReference or profile labels"
	case c.set.Terminating():
		return "terminating"
	case !mode.Speaks():
		return "mode is off"
	case c.setting.LeftOut:
		return "the webhook leaves this namespace out"
	}
	return ""
}
