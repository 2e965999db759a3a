package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// Report is the document that -o json prints.
type Report struct {
	Lines Lines `json:"lines"`
	// Period is absent where every line is too old.
	Period   Period   `json:"period,omitzero"`
	Coverage Coverage `json:"coverage"`
	Kinds    []Kind   `json:"kinds"`
	// NamespaceOverrides are the overrides that were set on namespaces.
	NamespaceOverrides []Override `json:"namespaceOverrides,omitempty"`
	// Config is YAML to review.
	Config string `json:"config"`
}

// Lines counts what became of the lines.
type Lines struct {
	Read int `json:"read"`
	// Skipped are no finding of the guard's.
	Skipped    int `json:"skipped"`
	TooOld     int `json:"tooOld"`
	DryRuns    int `json:"dryRuns"`
	Retries    int `json:"retries"`
	FailedOpen int `json:"failedOpen"`
	// Unreadable look like the guard's, and are cut short or garbled. FirstUnreadable is a line number in its log.
	Unreadable      int `json:"unreadable"`
	FirstUnreadable int `json:"firstUnreadable,omitempty"`
}

// Period runs from the first line to the last.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

func (p *Period) add(at time.Time) {
	if p.From.IsZero() || at.Before(p.From) {
		p.From = at
	}
	p.To = latest(p.To, at)
}

// Kind is what the log says of one owner kind.
type Kind struct {
	// Owner is Kind.group.
	Owner  string `json:"owner"`
	Period Period `json:"period"`
	Ready  bool   `json:"ready"`
	// InTheWay says why it is not ready for enforce, and Notes what else to weigh.
	InTheWay  []string `json:"inTheWay,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	Operators []Writer `json:"operators,omitempty"`
	// Denied is what enforce denied, or would have denied.
	Denied     []Writer   `json:"denied,omitempty"`
	Unverified []Writer   `json:"unverified,omitempty"`
	Overrides  []Override `json:"overrides,omitempty"`

	mode config.Mode
	// operatorNames are the operator's manager names.
	operatorNames []string
}

// Writer is one user's writes of one sort.
type Writer struct {
	User  string    `json:"user"`
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
	// Deletes is how many of them were deletes of a workload.
	Deletes       int      `json:"deletes,omitempty"`
	WorkloadKinds []string `json:"workloadKinds,omitempty"`
	Fields        []string `json:"fields,omitempty"`
	Managers      []string `json:"managers,omitempty"`
	Rules         []string `json:"writerRules,omitempty"`
	Namespaces    []string `json:"namespaces,omitempty"`
}

// Override is what one user did with overrides of one reason on one object.
type Override struct {
	User      string    `json:"user"`
	Namespace string    `json:"namespace,omitempty"`
	On        string    `json:"on"`
	Reason    string    `json:"reason"`
	Set       int       `json:"set"`
	Refused   int       `json:"refused"`
	Edits     int       `json:"edits"`
	Last      time.Time `json:"last"`
}

// Report sums up all that was read.
func (r *Reader) Report(catalog *config.Catalog, now time.Time) (Report, error) {
	if len(r.hours) == 0 {
		return Report{}, fmt.Errorf("the input: %w", errNotOurs)
	}
	asked := Period{r.since, now}
	if r.since.IsZero() {
		asked = Period{r.period.To.Add(-defaultPeriod), r.period.To}
	}
	coverage := r.hours.cover(asked, r.losses.within(asked))
	if r.lostLog {
		coverage = Coverage{Asked: asked, Gaps: []Period{asked}}
	}
	report := Report{Lines: r.lines, Period: r.period, Coverage: coverage, Kinds: []Kind{}}
	report.NamespaceOverrides = r.onNamespaces.sorted()
	for _, name := range slices.Sorted(maps.Keys(r.kinds)) {
		counted := r.kinds[name]
		kind := Kind{
			Owner: name, Period: counted.period, mode: counted.mildest,
			Operators: counted.operators.sorted(), Denied: counted.denied.sorted(),
			Unverified: counted.unverified.sorted(), Overrides: counted.overrides.sorted(),
			operatorNames: slices.Clone(catalog.For(schema.ParseGroupKind(name)).Managers),
		}
		for _, operator := range kind.Operators {
			kind.operatorNames = append(kind.operatorNames, operator.Managers...)
		}
		kind.decideReady(coverage)
		report.Kinds = append(report.Kinds, kind)
	}
	report.Config = propose(report.Kinds, coverage)
	return report, nil
}

// decideReady lists what stands in the way of enforce. A person's hand edits do not, as enforce is meant to stop those.
func (k *Kind) decideReady(coverage Coverage) {
	say := func(format string, args ...any) { k.InTheWay = append(k.InTheWay, fmt.Sprintf(format, args...)) }
	if !coverage.Complete {
		say("The log does not cover the period, so a writer that enforce would deny may be missing from it.")
	}
	for _, writer := range k.Denied {
		switch {
		case k.mayBeOperator(writer):
			say("%s would be denied, and may be the operator. If it is, list it under users.", writer.User)
		case writer.isAutomation():
			say("%s is automation that would be denied. Point it at the owner, or exempt it.", writer.User)
		}
	}
	for _, writer := range k.Unverified {
		switch {
		case writer.hasRule(ownership.UnlistedOperator):
			say("%s looks like the operator, and is missing from its users.", writer.User)
		case writer.hasOnlyRule("rights-unknown"):
			say("The rights of %s could not be looked up, so nothing is known of it.", writer.User)
		default:
			say("%s cannot be told from the operator, so enforce would let it through. "+
				"Listing the operator under users settles that.", writer.User)
		}
	}
	k.Ready = k.InTheWay == nil
	if k.Operators == nil {
		k.Notes = append(k.Notes, "The operator was not seen writing, so nothing shows yet that it is recognised.")
	}
	if k.Ready && k.Denied != nil {
		k.Notes = append(k.Notes, "Tell the people below that enforce denies their edits.")
	}
}

// mayBeOperator is true of a writer that uses the operator's manager name. While no operator was seen, it is also
// true of a program that is neither a ServiceAccount nor a person, such as an operator with a client certificate.
func (k *Kind) mayBeOperator(writer Writer) bool {
	isOtherUser := !object.IsServiceAccount(writer.User) && !strings.Contains(writer.User, "@")
	mayBeUnseenOperator := isOtherUser && k.Operators == nil
	return writer.hasRule("borrowed-name") || slices.ContainsFunc(writer.Managers, func(manager string) bool {
		fits := mayBeUnseenOperator || slices.Contains(k.operatorNames, manager)
		return fits && !ownership.IsTool(manager)
	})
}

func (w Writer) isAutomation() bool { return strings.HasPrefix(w.User, "system:") || w.User == others }

func (w Writer) hasRule(rule string) bool { return slices.Contains(w.Rules, rule) }

func (w Writer) hasOnlyRule(rule string) bool { return slices.Equal(w.Rules, []string{rule}) }
