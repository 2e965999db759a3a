package diagnosis

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/intent"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/ownership"
	"github.com/stsguard/stsguard/internal/rules/ownerstate"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
	"github.com/stsguard/stsguard/internal/rules/record"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

// Environment is what surrounds a set.
type Environment struct {
	Now time.Time
	// Policy has no Mode where the default is unknown.
	Policy policy.Settings
	// Namespace is nil where it is unknown.
	Namespace *policy.Namespace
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
	plan       rollout.Plan
	status     rollout.Status
	containers func() []rollout.Container
	// holdings is nil for a set with no owner.
	holdings *ownership.Holdings
	// traces is all that others have written, and edits the part of it that admission would have judged.
	traces, edits []ownership.PastEdit
	recorded      record.Record
	// wasReverted is true if the record lists an edit that the operator has taken back.
	wasReverted bool
	// absentKind is the kind that the set's labels name, where the cluster has no such kind.
	absentKind string
}

// Open reads a set.
func Open(set *object.Object, setting Environment) *StoredSet {
	c := &StoredSet{set: set, setting: setting, plan: rollout.PlanOf(set), status: rollout.StatusOf(set), holdings: ownership.Of(set, setting.Policy.Catalog)}
	c.containers = sync.OnceValue(func() []rollout.Container { return rollout.ContainersOf(set.Get("spec", "template", "spec")) })
	if c.holdings != nil {
		c.recorded, _ = record.Parse(set.Annotation(record.Annotation)) // one that cannot be read lists nothing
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
func (c *StoredSet) Owner() *profile.Owner {
	if c.holdings == nil {
		return nil
	}
	return c.holdings.Owner
}

// Outline returns what the set's siblings need to know of it. The set must have an owner.
func (c *StoredSet) Outline() owner.Outline { return owner.OutlineOf(c.holdings, c.traces) }

// RolloutWants is what Rollout has a use for. It spares the reading around the sets that are at rest.
func (c *StoredSet) RolloutWants() Wants {
	state := rollout.StateOf(c.plan, c.status)
	unsettled := state != rollout.Unknown && state != rollout.Complete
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
		report.Chain = ownerstate.Compare(values.Owner, c.Outline(), c.setting.Policy.Exemptions, evidence.Surroundings)
	}
	report.ByHand = c.waysRound(report, evidence)
	report.Next = c.nextSteps(report, values, evidence)
	return report
}

func (c *StoredSet) report(evidence Evidence, inFull bool) (report *Report, values *intent.Finder) {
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
	report.Override = policy.ActiveOverride(setting.Now, c.overrides(evidence)...)
	if c.holdings != nil {
		state := evidence.Owner.For(c.holdings.Owner.Ref)
		values = intent.NewFinder(c.holdings, intent.Reads{Owner: state, Family: evidence.Family, Revisions: evidence.Revisions})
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
func (c *StoredSet) overrides(evidence Evidence) []policy.Override {
	limits := c.setting.Policy.Overrides
	onSet := limits.OnSet(c.set, func(manager string) bool { return c.holdings != nil && c.holdings.IsOperator(manager) })
	overrides := []policy.Override{onSet}
	if evidence.Guard.HonoursOwnerOverride() {
		overrides = append(overrides, limits.Bound(evidence.Owner.Override))
	}
	if c.setting.Namespace != nil {
		overrides = append(overrides, limits.Bound(c.setting.Namespace.Override))
	}
	return overrides
}

func (c *StoredSet) whyNotGuarded(mode policy.Mode) string {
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
