package owner

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// maxComplaints bounds each list in Health.
const maxComplaints = 5

// Health is what an owner's status says of the owner.
type Health struct {
	Phase   string
	Failing []Condition
	// AtWork has the phases and the conditions that say that the operator is not done.
	AtWork []Condition
	// Outweighed has failures such as ReconcileFailed that stand beside a true ReconcileSuccess.
	Outweighed []Condition
	// OtherFalse has the other false conditions that give a message. They decide nothing, and may explain a wait.
	OtherFalse []Condition
	// SaysDone is true if some phase or condition says done, even if another one reports trouble.
	SaysDone bool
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

// Brief is String without the free text, in which an operator may have put a password.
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

// MayPass is true of trouble that a healthy rollout causes too, such as Ready=False.
// Some operators even set the phase Failed while a pod is unready, and their profiles say so.
func (c Condition) MayPass(operator *config.Profile) bool {
	words := wordsOf(c.Type)
	if endsIn(words, phaseKeys) {
		return operator.FailsWhileRolling.IsTrue()
	}
	return endsIn(words, readyWords) || endsIn(words, []string{"degraded", "health"})
}

// The words for done are few, and those for trouble are endless. So any phase that does not say done
// keeps the owner from being Applied, and failureWords only tell Failing from Pending.
var (
	phaseKeys = strings.Fields("phase state status")
	doneWords = strings.Fields(`running ready completed complete finished created initialized active operational
		healthy ok success succeeded successful available reconciled synced deployed done normal green online stable
		applied installed provisioned bound true`)
	notYetWords  = strings.Fields("not no non partially partial waiting being until")
	failureWords = strings.Fields("failed failure failing error errors errored invalid aborted stalled degraded unhealthy")

	// The words in which the types of conditions end.
	readyWords   = strings.Fields("ready available healthy")
	successWords = strings.Fields("synced reconciled deployed success succeeded")
	busyWords    = strings.Fields("progressing reconciling updating upgrading rolling progress")
)

// maxDoneWords is as long as "Cluster in healthy state". Anything longer is a sentence about something else.
const maxDoneWords = 4

// maxPhaseDepth reaches status.components.meta.condition.phase.
const maxPhaseDepth = 5

// healthOf reads the phases at the top of the status, those of the components below, and the conditions.
func healthOf(resource *object.Object, operator *config.Profile) Health {
	var health Health
	status := resource.Get("status")
	for key, value := range status.Members {
		if !slices.Contains(operator.IgnoredStatus, key) && !isAboutFeature(status, key) {
			health.readPhase(status, key, value)
		}
	}
	for key, value := range status.Members {
		health.readPhasesBelow(key, value, operator, 1)
	}
	conditions := slices.DeleteFunc(newestByType(status), func(condition *field.Node) bool {
		return slices.Contains(operator.IgnoredStatus, condition.Get("type").Text())
	})
	for _, condition := range conditions {
		health.readCondition(condition, conditions, resource.Generation())
	}
	for _, complaints := range []*[]Condition{&health.Failing, &health.AtWork, &health.Outweighed, &health.OtherFalse} {
		*complaints = (*complaints)[:min(len(*complaints), maxComplaints)]
	}
	return health
}

// isAboutFeature is true of tlsState beside phase: Running. Without such a phase, currentState is the phase.
func isAboutFeature(status *field.Node, key string) bool {
	words := wordsOf(key)
	if len(words) < 2 || !endsIn(words, []string{"state"}) {
		return false
	}
	for other, value := range status.Members {
		isPhase := other == "state" || other == "status" || endsIn(wordsOf(other), []string{"phase"})
		if isPhase && value.Text() != "" && !isAboutSideJob(other) {
			return true
		}
	}
	return false
}

// readPhasesBelow finds the phases of an owner's components, as in beStatus.componentCondition.phase.
func (h *Health) readPhasesBelow(path string, value *field.Node, operator *config.Profile, depth int) {
	if depth > maxPhaseDepth || slices.Contains(operator.IgnoredStatus, path) {
		return
	}
	if hasWord(path, "history", "conditions", "events") {
		return
	}
	for _, item := range value.Items {
		h.readPhasesBelow(path, item, operator, depth+1)
	}
	for key, member := range value.Members {
		h.readPhasesBelow(path+"."+key, member, operator, depth+1)
		if key == "phase" && !slices.Contains(operator.IgnoredStatus, path+".phase") {
			phase := h.Phase
			h.readPhase(value, path+".phase", member)
			h.Phase = phase // Phase is that of the whole owner, and never a component's
		}
	}
}

// isAboutSideJob is true of backupState and LastBackupSucceeded. A failed backup says nothing of a rollout.
func isAboutSideJob(key string) bool {
	return hasWord(key, "backup", "backups", "restore", "last", "previous")
}

// readPhase reads a member such as phase, currentState, PostgresClusterStatus or health.
func (h *Health) readPhase(status *field.Node, key string, value *field.Node) {
	words := wordsOf(value.Text())
	if !value.IsString() || words == nil || isAboutSideJob(key) {
		return
	}
	phase := Condition{Type: finding.Name(key), Status: finding.Name(value.Text()), Message: explanationIn(status)}
	switch {
	case hasWord(key, "health") && slices.Contains([]string{"red", "yellow", "green", "unknown"}, words[0]):
		// Elasticsearch is yellow during any rollout, so only red and green say something.
		h.SaysDone = h.SaysDone || words[0] == "green"
		if words[0] == "red" {
			h.Failing = append(h.Failing, phase)
		}
	case !endsIn(wordsOf(key), phaseKeys):
	case saysDone(words):
		h.Phase, h.SaysDone = cmp.Or(h.Phase, phase.Status), true
	case hasAny(words, failureWords):
		h.Phase, h.Failing = phase.Status, append(h.Failing, phase)
	default:
		h.Phase, h.AtWork = phase.Status, append(h.AtWork, phase)
	}
}

// saysDone is true of "Running", "No errors" and "Cluster in healthy state", and false of "Not ready".
func saysDone(words []string) bool {
	if len(words) == 2 && words[0] == "no" {
		return slices.Contains(failureWords, words[1])
	}
	if len(words) > maxDoneWords || hasAny(words, notYetWords) || hasAny(words, failureWords) {
		return false
	}
	return endsIn(words, doneWords, "state", "successfully")
}

// explanationIn returns the text beside a phase. Of a list of messages it returns the last.
func explanationIn(status *field.Node) string {
	explanation := cmp.Or(status.Get("message"), status.Get("phaseReason"), status.Get("reason"), status.Get("error"))
	for _, message := range explanation.Items {
		explanation = message
	}
	return messageIn(explanation)
}

// readCondition goes by the last word of the type: PodsReady must be true, and ReconcileFailed must not be.
func (h *Health) readCondition(condition *field.Node, all []*field.Node, generation int64) {
	found := Condition{
		Type: finding.Name(condition.Get("type").Text()), Status: condition.Get("status").Text(),
		Reason: finding.Name(condition.Get("reason").Text()), Message: messageIn(condition.Get("message")),
	}
	words := wordsOf(found.Type)
	isNegated := hasAny(words, []string{"not", "no"})
	isTrue, isFalse := found.Status == "True", found.Status == "False"
	isMet := isTrue && !isNegated || isFalse && isNegated // Ready=True, NotReady=False
	observed := condition.Get("observedGeneration").Int(0)
	isStale := observed > 0 && observed < generation
	mustBeTrue := endsIn(words, slices.Concat(readyWords, successWords))

	switch {
	case isAboutSideJob(found.Type):
	case mustBeTrue && isMet:
		h.SaysDone = true
	case mustBeTrue && isStale, mustBeTrue && !isTrue && !isFalse:
		h.AtWork = append(h.AtWork, found)
	case mustBeTrue, isTrue && found.Type == "Stalled":
		h.Failing = append(h.Failing, found)
	case isTrue && found.Type == "Reconciling": // as in kstatus, even beside Ready
		h.AtWork = append(h.AtWork, found)
	case isStale:
	case isFalse && endsIn(words, []string{"complete"}) && hasAny(words, []string{"reconciliation", "reconcile"}):
		h.AtWork = append(h.AtWork, found)
	case isTrue && !isNegated && endsIn(words, failureWords):
		h.readFailure(found, timeOf(condition), all)
	case isTrue && endsIn(words, busyWords, "update"):
		// Some operators leave Progressing=True for good, so it counts only if it is newer than Ready=True.
		if readySince, isReady := readySince(all); !isReady || timeOf(condition).After(readySince) {
			h.AtWork = append(h.AtWork, found)
		}
	case isTrue && saysDone(words):
		h.SaysDone = true
	case isFalse && found.Message != "" && !endsIn(words, slices.Concat(failureWords, busyWords)):
		h.OtherFalse = append(h.OtherFalse, found)
	}
}

// readFailure allows for operators that never set a failure back to false. Thanos keeps ReconcileFailed beside
// ReconcileSuccess for good. A failure that is older than Ready=True is over too, unless it is Degraded or Stalled.
func (h *Health) readFailure(failure Condition, since time.Time, all []*field.Node) {
	words := wordsOf(failure.Type)
	isSuccessOfSubject := func(other *field.Node) bool {
		its := wordsOf(other.Get("type").Text())
		isSuccess := endsIn(its, successWords) && other.Get("status").Text() == "True"
		return isSuccess && slices.Equal(its[:len(its)-1], words[:len(words)-1])
	}
	readySince, isReady := readySince(all)
	switch {
	case len(words) > 1 && slices.ContainsFunc(all, isSuccessOfSubject):
		h.Outweighed = append(h.Outweighed, failure)
	case !isReady, !readySince.After(since), endsIn(words, []string{"degraded", "stalled"}):
		h.Failing = append(h.Failing, failure)
	}
}

// readySince reads the condition Ready, or else Available.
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

// newestByType returns one condition of each type, as some operators keep a history of conditions, in either order.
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

// observedGeneration reads the status, or else its conditions. A hash in place of a number counts as not reported.
func observedGeneration(status *field.Node) (observed int64, isReported bool) {
	if own, err := strconv.ParseInt(status.Get("observedGeneration").Text(), 10, 64); err == nil {
		return own, true
	}
	for _, condition := range status.Get("conditions").Items {
		observed = max(observed, condition.Get("observedGeneration").Int(0))
	}
	return observed, observed > 0
}
