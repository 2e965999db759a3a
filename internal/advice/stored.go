package advice

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Environment is the config and the state of the cluster around a workload.
type Environment struct {
	Now time.Time
	// Policy has no Mode where the default is unknown.
	Policy config.Settings
	// Namespace is nil where it is unknown.
	Namespace *config.Namespace
	// LeftOut marks a namespace that the webhook configuration does not select.
	LeftOut      bool
	Installation Installation
	// GuardRights looks up the guard's rights on one owner, or with exactly false on the owner's kind.
	// It is nil for a file.
	GuardRights func(of object.Ref, exactly bool) GuardRights
}

func (e Environment) guardRights(of object.Ref, exactly bool) GuardRights {
	if e.GuardRights == nil {
		return GuardRights{}
	}
	return e.GuardRights(of, exactly)
}

// GuardRights is what the guard can see of an owner, which may be less than the user can.
type GuardRights struct {
	// Owner is true if the guard may read the owner. It means nothing unless Known is true.
	Known, Owner bool
	// MissesOverrides is true where no webhook entry checks the overrides on the owner's kind.
	MissesOverrides bool
}

func (g GuardRights) cannotReadOwner() bool { return g.Known && !g.Owner }

func (g GuardRights) honoursOwnerOverride() bool { return !g.MissesOverrides && !g.cannotReadOwner() }

// Installation is whether the guard is registered in the workload's cluster. A file counts as Installed.
type Installation string

// What is known of the installation.
const (
	Installed      Installation = ""
	NotInstalled   Installation = "absent"
	MaybeInstalled Installation = "unknown"
)

// Stored is a workload as the cluster or a file has it. It serves one report, and is not safe for concurrent use.
type Stored struct {
	live     *object.Object
	workload *workload.Workload
	env      Environment
	// holdings says which manager holds which field. It is nil for a workload with no owner.
	holdings *ownership.Holdings
	// recorded has the hand edits that the guard noted in an annotation, and that are still in place.
	recorded ownership.Record
	// wasReverted is true if that annotation also lists an edit that the operator has undone.
	wasReverted bool
	// absentKind is the owner kind that the workload's labels name, where the cluster has no such kind.
	absentKind string
}

// Open reads a workload.
func Open(live *object.Object, env Environment) *Stored {
	return OpenComparing(live, env, workload.AllFields)
}

// OpenComparing is Open for a caller that keeps many workloads. Only the compared fields are kept.
func OpenComparing(live *object.Object, env Environment, compared workload.Compared) *Stored {
	s := &Stored{live: live, env: env, holdings: ownership.Of(live, env.Policy.Catalog)}
	if s.holdings == nil {
		s.workload = workload.Read(live, compared)
		return s
	}
	s.workload = s.holdings.Workload(compared)
	s.recorded, _ = ownership.ParseRecord(live.Annotation(ownership.RecordAnnotation)) // a broken one lists nothing
	listed := s.recorded.Count()
	s.recorded.Prune(s.holdings)
	s.wasReverted = s.recorded.Count() < listed
	return s
}

// Workload returns the parsed workload.
func (s *Stored) Workload() *workload.Workload { return s.workload }

// Summarise starts the short report that scan lists, with whether the workload is guarded. Report.Add completes it.
func (s *Stored) Summarise(of owner.Owner) *Report {
	var guard GuardRights
	if s.holdings != nil {
		guard = s.env.guardRights(s.holdings.Owner.Ref, of.Override.Given())
	}
	return s.startReport(of, guard)
}

func (s *Stored) startReport(read owner.Owner, guard GuardRights) *Report {
	if s.holdings != nil && s.holdings.Owner.ByLabelsAlone && read.Presence == owner.NoSuchKind {
		s.absentKind = s.holdings.Owner.Profile.Owner
		s.holdings = nil
	}
	report := reportOn(s.workload.Ref)
	report.HasManagedFields = len(s.live.Managed) > 0
	report.Recorded = s.recorded.Edits
	report.Installation = s.env.Installation
	report.Override = s.activeOverride(read, guard)

	var of *config.OwnerRef
	if s.holdings == nil {
		report.ManagedBy = owner.OriginOf(s.live)
	} else {
		of = s.holdings.Owner
		report.Owner, report.RecreatedBy = &of.Ref, s.recreatedBy(read)
		report.isOfUnguardedKind = !s.env.Policy.Catalog.Guards(s.workload.Kind.Name, of)
	}
	if s.env.Namespace != nil && s.env.Installation != NotInstalled {
		if mode, source := s.env.Policy.ModeFor(*s.env.Namespace, of); mode != "" {
			report.Mode, report.ModeSource = mode, source
		}
	}

	report.NotGuarded = s.whyNotGuarded(report)
	if s.env.Installation == NotInstalled {
		report.NotGuarded = strings.TrimSuffix("not installed; "+report.NotGuarded, "; ")
	}
	report.Guarded = report.NotGuarded == ""
	if report.Guarded && of.Ref.IsCustom() && guard.cannotReadOwner() {
		report.PartlyCovered = "stsguard may not read " + of.Profile.Owner
	}
	return report
}

// activeOverride leaves out an override on an owner that the guard cannot read, as the guard would not honour it.
func (s *Stored) activeOverride(read owner.Owner, guard GuardRights) *config.Override {
	if guard.cannotReadOwner() {
		read = owner.Owner{}
	}
	onWorkload := cmp.Or(s.workload.Override, config.OverrideOn(config.OnWorkload, s.live))
	onNamespace := ptr.Deref(s.env.Namespace, config.Namespace{}).Override
	overrides := chain.Overrides([]config.Override{onWorkload}, read, !guard.MissesOverrides, onNamespace)
	return s.env.Policy.Overrides.Active(s.env.Now, overrides...)
}

func (s *Stored) whyNotGuarded(report *Report) string {
	switch nearly := s.env.Policy.Catalog.NearlyMatching(s.live); {
	case s.absentKind != "":
		return "its labels name the kind " + s.absentKind + ", which this cluster does not have"
	case s.holdings == nil && nearly != nil:
		const format = "it has the labels of a %s, but none called %s; set match.ownerNameLabel"
		return fmt.Sprintf(format, nearly.GroupKind().Kind, nearly.Match.OwnerNameLabel)
	case s.holdings == nil:
		return "no controller ownerReference or profile labels"
	case report.isOfUnguardedKind:
		return "the config's workloads leave out " + s.workload.Kind.Name + "s of this owner"
	case s.live.Terminating():
		return "terminating"
	case !report.Mode.Speaks():
		return "mode is off"
	case s.env.LeftOut:
		return "the webhook leaves this namespace out"
	}
	return ""
}

// recreatedBy names the tool, such as kubectl, that created the workload in the operator's place, or returns "".
// Some operators are scripts that run kubectl, so there must be a sign that this operator is a program of its own.
func (s *Stored) recreatedBy(read owner.Owner) string {
	makers := s.holdings.Makers()
	if s.holdings.ShowsOperator() || len(makers) != 1 {
		return ""
	}
	if ownership.CanBeOperator(makers[0]) || ownership.Inherits(makers[0]) {
		return ""
	}
	declaresTemplate := s.holdings.Declared(field.NewPath("spec", "template")) != nil
	if len(s.holdings.Owner.Profile.Managers) > 0 || read.StatusWriters != nil || declaresTemplate {
		return makers[0]
	}
	return ""
}
