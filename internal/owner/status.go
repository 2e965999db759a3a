package owner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const maxComplaints = 5

// Health is what an owner's status says of it.
type Health struct {
	Phase   string
	Failing []Condition
	// AtWork has the phases that do not say done, and the conditions that say that the operator is not.
	AtWork []Condition
	// OtherFalse has the other false conditions that give a message. They decide nothing, and may explain a wait.
	OtherFalse []Condition
}

// Condition is one of the owner's conditions that reports trouble or work, or a phase that does.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

func (c Condition) String() string {
	return strings.TrimSuffix(c.Type+"="+c.Status+": "+cmp.Or(c.Message, c.Reason), ": ")
}

// Brief leaves out all free text, in which an operator may have put a password.
func (c Condition) Brief() string {
	brief := "a condition"
	if isToken(c.Type) {
		brief = c.Type
	}
	if isToken(c.Status) {
		brief += "=" + c.Status
	}
	if isToken(c.Reason) {
		brief += " (" + c.Reason + ")"
	}
	return brief
}

var isToken = regexp.MustCompile(`^[A-Za-z][\w-]{0,62}$`).MatchString

// MayPass is true of the trouble that a healthy rollout causes too. Some operators even call an owner with an unready pod Failed.
func (c Condition) MayPass(operator *config.Profile) bool {
	words := wordsOf(c.Type)
	return endsIn(words, readyWords) || endsIn(words, []string{"degraded", "health"}) || endsIn(words, phaseKeys) && operator.FailsUntilReady()
}

// The words for done are few, and those for trouble are endless. So any other phase holds a gate, and failureWords only name the state.
var (
	phaseKeys = strings.Fields("phase state status")
	doneWords = strings.Fields(`running ready completed complete finished created initialized active operational healthy ok
		success succeeded successful available reconciled synced deployed done normal green online stable applied installed provisioned true`)
	doubtWords   = strings.Fields("not no non partially partial waiting being until")
	failureWords = strings.Fields("failed failure failing error errors errored invalid aborted stalled degraded unhealthy")

	// The words in which the types of conditions end.
	readyWords = strings.Fields("ready available healthy")
	busyWords  = strings.Fields("progressing reconciling updating upgrading rolling progress")
)

// maxDoneWords is as long as "Cluster in healthy state". Anything longer is a sentence about something else.
const maxDoneWords = 4

func healthOf(resource *object.Object) Health {
	var health Health
	status := resource.Get("status")
	for key, value := range status.Members {
		health.readPhase(status, key, value)
	}
	conditions := newestByType(status)
	for _, condition := range conditions {
		observed := condition.Get("observedGeneration").Int(0)
		if observed == 0 || observed >= resource.Generation() {
			health.readCondition(condition, conditions)
		}
	}
	health.Failing = health.Failing[:min(len(health.Failing), maxComplaints)]
	health.AtWork = health.AtWork[:min(len(health.AtWork), maxComplaints)]
	health.OtherFalse = health.OtherFalse[:min(len(health.OtherFalse), maxComplaints)]
	return health
}

func isAboutSideJob(key string) bool { return hasWord(key, "backup", "restore", "last", "previous") }

// readPhase reads a member such as phase, currentState, PostgresClusterStatus or health.
func (h *Health) readPhase(status *field.Node, key string, value *field.Node) {
	words := wordsOf(value.Text())
	if !value.IsString() || words == nil || isAboutSideJob(key) {
		return
	}
	phase := Condition{Type: finding.Name(key), Status: finding.Name(value.Text()), Message: explanationIn(status)}
	switch {
	case hasWord(key, "health") && slices.Contains([]string{"red", "yellow", "green", "unknown"}, words[0]):
		if words[0] == "red" {
			h.Failing = append(h.Failing, phase)
		}
	case !endsIn(wordsOf(key), phaseKeys):
	case saysDone(words):
		h.Phase = cmp.Or(h.Phase, phase.Status)
	case hasAny(words, failureWords):
		h.Phase, h.Failing = phase.Status, append(h.Failing, phase)
	default:
		h.Phase, h.AtWork = phase.Status, append(h.AtWork, phase)
	}
}

func saysDone(words []string) bool {
	if len(words) == 2 && words[0] == "no" {
		return slices.Contains(failureWords, words[1])
	}
	return len(words) <= maxDoneWords && endsIn(words, doneWords, "state", "successfully") && !hasAny(words, doubtWords) && !hasAny(words, failureWords)
}

// explanationIn returns the text beside a phase. Some operators keep a list of messages.
func explanationIn(status *field.Node) string {
	explanation := cmp.Or(status.Get("message"), status.Get("phaseReason"), status.Get("reason"), status.Get("error"))
	for _, message := range explanation.Items {
		explanation = message
	}
	return messageIn(explanation)
}

func (h *Health) readCondition(condition *field.Node, all []*field.Node) {
	found := Condition{
		Type: finding.Name(condition.Get("type").Text()), Status: condition.Get("status").Text(),
		Reason: finding.Name(condition.Get("reason").Text()), Message: messageIn(condition.Get("message")),
	}
	words := wordsOf(found.Type)
	isNegated := hasAny(words, []string{"not", "no"})
	isTrue, isFalse := found.Status == "True", found.Status == "False"
	switch {
	case isAboutSideJob(found.Type):
	case endsIn(words, readyWords):
		if isFalse && !isNegated || isTrue && isNegated {
			h.Failing = append(h.Failing, found)
		}
	case isFalse && endsIn(words, []string{"reconciled", "success"}):
		h.Failing = append(h.Failing, found)
	case isFalse && endsIn(words, []string{"complete"}) && hasAny(words, []string{"reconciliation", "reconcile"}):
		h.AtWork = append(h.AtWork, found)
	case isTrue && !isNegated && endsIn(words, failureWords):
		// A history may never set an error to false, though the owner has turned ready since.
		if readySince, isReady := readySince(all); !isReady || !readySince.After(timeOf(condition)) || endsIn(words, []string{"degraded", "stalled"}) {
			h.Failing = append(h.Failing, found)
		}
	case isTrue && endsIn(words, busyWords, "update"):
		if readySince, isReady := readySince(all); !isReady || timeOf(condition).After(readySince) {
			h.AtWork = append(h.AtWork, found)
		}
	case isFalse && found.Message != "" && !endsIn(words, slices.Concat(failureWords, busyWords)):
		h.OtherFalse = append(h.OtherFalse, found)
	}
}

func readySince(conditions []*field.Node) (since time.Time, isReady bool) {
	for _, wanted := range []string{"ready", "available"} {
		for _, condition := range conditions {
			if typeOf(condition) == wanted {
				return timeOf(condition), condition.Get("status").Text() == "True"
			}
		}
	}
	return time.Time{}, false
}

func messageIn(value *field.Node) string { return text.Clip(value.Text(), 2*finding.MaxMessage) }

func typeOf(condition *field.Node) string { return strings.ToLower(condition.Get("type").Text()) }

func timeOf(condition *field.Node) time.Time {
	return object.TimeIn(cmp.Or(condition.Get("lastTransitionTime"), condition.Get("lastUpdateTime")))
}

// newestByType is for operators that keep a history of conditions, in either order.
func newestByType(status *field.Node) []*field.Node {
	var newest []*field.Node
	positions := map[string]int{}
	for _, condition := range status.Get("conditions").Items {
		switch position, seen := positions[typeOf(condition)]; {
		case !seen:
			positions[typeOf(condition)] = len(newest)
			newest = append(newest, condition)
		case !timeOf(condition).Before(timeOf(newest[position])):
			newest[position] = condition
		}
	}
	return newest
}

// observedGeneration is in the status itself, or else in its conditions. One that is no number is none.
func observedGeneration(status *field.Node) int64 {
	var latest int64
	for _, condition := range status.Get("conditions").Items {
		latest = max(latest, condition.Get("observedGeneration").Int(0))
	}
	return status.Get("observedGeneration").Int(latest)
}

// isStopped reports whether the spec has a switch on that may take all pods away.
func isStopped(spec *field.Node) bool {
	return slices.ContainsFunc(strings.Fields("stop stopped shutdown suspend suspended hibernate pause"), func(key string) bool {
		return slices.Contains([]string{"true", "yes", "1"}, strings.ToLower(spec.Get(key).Text()))
	})
}

// runsOnEveryNode reports whether the spec asks for a DaemonSet, beside which a count says nothing.
func runsOnEveryNode(spec *field.Node) bool {
	for key, value := range spec.Members {
		if hasWord(key, "daemon", "daemonset") && value.Text() == "true" || strings.EqualFold(value.Text(), "daemonset") {
			return true
		}
	}
	return false
}
