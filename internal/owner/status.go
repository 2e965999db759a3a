package owner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"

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
	// Busy is true while the operator says that it is progressing or reconciling.
	Busy bool
}

// Condition is one of the owner's conditions that reports trouble, or a phase that does.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

func (c Condition) String() string {
	return c.Type + "=" + c.Status + ": " + cmp.Or(c.Message, c.Reason, "no reason given")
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

// IsAboutReadiness is true of the trouble that a healthy rollout causes too.
func (c Condition) IsAboutReadiness() bool {
	return slices.Contains([]string{"ready", "available", "degraded"}, strings.ToLower(c.Type))
}

// badStatus has the status in which each type of condition reports trouble. Any other false condition is normal.
var badStatus = map[string]string{
	"ready": "False", "available": "False", "reconciled": "False", "reconcilesuccess": "False",
	"failed": "True", "error": "True", "degraded": "True", "stalled": "True",
}

var busyWords = []string{"progressing", "reconciling"}

func healthOf(resource *object.Object) Health {
	status := resource.Get("status")
	health := phaseOf(status)
	conditions := newestByType(status)
	for _, condition := range conditions {
		kind, state := typeOf(condition), condition.Get("status").Text()
		observed := condition.Get("observedGeneration").Int(0)
		switch {
		case observed > 0 && observed < resource.Generation(), isOver(condition, conditions):
		case state == "True" && slices.Contains(busyWords, kind):
			health.Busy = true
		case state != "" && state == badStatus[kind] && len(health.Failing) < maxComplaints:
			health.Failing = append(health.Failing, Condition{
				Type: condition.Get("type").Text(), Status: state, Reason: finding.Name(condition.Get("reason").Text()), Message: messageIn(condition.Get("message")),
			})
		}
	}
	return health
}

func messageIn(value *field.Node) string { return text.Clip(value.Text(), 2*finding.MaxMessage) }

// phaseOf reads the members such as phase, state and PostgresClusterStatus that hold one word.
func phaseOf(status *field.Node) (health Health) {
	for key, value := range status.Members {
		keyWords, phase := wordsOf(key), value.Text()
		isPhase := len(keyWords) > 0 && slices.Contains([]string{"phase", "state", "status"}, keyWords[len(keyWords)-1])
		aboutAPart := hasAny(keyWords, []string{"backup", "restore", "last", "previous"})
		if !isPhase || aboutAPart || !value.IsString() || len(content.IsLabelValue(strings.ReplaceAll(phase, " ", ""))) > 0 {
			continue
		}
		words := wordsOf(phase)
		health.Phase, health.Busy = cmp.Or(health.Phase, phase), health.Busy || hasAny(words, busyWords)
		if hasAny(words, []string{"failed", "failure", "error", "errored", "invalid"}) && words[0] != "no" {
			message := messageIn(cmp.Or(status.Get("message"), status.Get("reason"), status.Get("error")))
			health.Phase, health.Failing = phase, []Condition{{Type: finding.Name(key), Status: phase, Message: message}}
		}
	}
	return health
}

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

// isOver is true of an error that a history has never set to false, though the owner has turned ready since.
func isOver(condition *field.Node, all []*field.Node) bool {
	isError := typeOf(condition) == "error" || typeOf(condition) == "failed"
	return isError && slices.ContainsFunc(all, func(other *field.Node) bool {
		return typeOf(other) == "ready" && other.Get("status").Text() == "True" && timeOf(other).After(timeOf(condition))
	})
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
