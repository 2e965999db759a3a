package chain_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stsguard/stsguard/test/operator"
	"github.com/stsguard/stsguard/test/scenario"
)

// values is a number for each of a set's knobs, with 0 for a field that is absent.
type values map[string]int

var (
	knobs    = []string{"replicas", "image", "limit", "request", "args"}
	optional = []string{"request", "args"}
)

func (v values) applyTo(set *appsv1.StatefulSet) {
	container := &set.Spec.Template.Spec.Containers[0]
	set.Spec.Replicas, container.Image = new(int32(v["replicas"])), fmt.Sprint("example/db:", v["image"])
	container.Resources, container.Args = v.resources(), nil
	if v["args"] != 0 {
		container.Args = []string{strconv.Itoa(v["args"])}
	}
}

func (v values) resources() corev1.ResourceRequirements {
	amount := func(knob string) corev1.ResourceList {
		if v[knob] == 0 {
			return nil
		}
		return corev1.ResourceList{"cpu": resource.MustParse(strconv.Itoa(v[knob]))}
	}
	return corev1.ResourceRequirements{Limits: amount("limit"), Requests: amount("request")}
}

func (v values) with(knob string, value int) values {
	changed := maps.Clone(v)
	changed[knob] = value
	return changed
}

// walk plays random steps beside a model of what the operator wants. The model never asks the guard.
type walk struct {
	*scenario.Scenario
	t                    *testing.T
	random               *rand.Rand
	readsOwner, declares bool

	wanted, live values
	past         []values
	// used is every value that a knob has had, and fresh the next one that none has.
	used  map[string][]int
	fresh int
	// edited is the knobs on which a hand edit is in place.
	edited        map[string]bool
	log           []string
	undos, passed int
}

func (w *walk) write(by scenario.Writer, to values) bool {
	set := w.Stored()
	to.applyTo(set)
	if by.Manager == scenario.OperatorName && w.declares {
		declared := set.DeepCopy()
		w.wanted.applyTo(declared)
		require.NoError(w.t, operator.Declare(declared, scenario.LastApplied))
		set.Annotations = declared.Annotations
	}
	if by.Update(set).Denial != "" {
		return false
	}
	w.live = to
	for knob, value := range to {
		w.used[knob] = append(w.used[knob], value)
		w.edited[knob] = value != w.wanted[knob]
	}
	return true
}

func (w *walk) note(words ...any) { w.log = append(w.log, fmt.Sprintln(words...)) }

func (w *walk) pick(from []string) string { return from[w.random.IntN(len(from))] }

func (w *walk) another(knob string) int {
	if slices.Contains(optional, knob) && w.live[knob] != 0 && w.random.IntN(3) == 0 {
		return 0
	}
	w.fresh++
	return w.fresh
}

func (w *walk) earlier(knob string) int { return w.used[knob][w.random.IntN(len(w.used[knob]))] }

// want has the operator write all that it wants, which also reverts hand edits.
func (w *walk) want(wanted values) {
	// Nothing tells an operator that adopts a hand edit from one that has not noticed it.
	for knob := range wanted {
		if w.edited[knob] && wanted[knob] == w.live[knob] {
			return
		}
	}
	w.note("the operator wants", wanted)
	w.wanted, w.past = wanted, append(w.past, wanted)
	if w.readsOwner {
		spec, err := json.Marshal(map[string]any{"replicas": wanted["replicas"], "image": fmt.Sprint("example/db:", wanted["image"]), "resources": wanted.resources()})
		require.NoError(w.t, err)
		w.Cluster.OwnerYAML = "spec: " + string(spec)
	}
	require.True(w.t, w.write(w.Operator(), wanted))
}

// touch has the operator write a field of its own, and leave hand edits in place.
func (w *walk) touch() {
	w.note("the operator writes another field")
	w.fresh++
	w.Operator().Patch(fmt.Sprintf("spec: {minReadySeconds: %d}", w.fresh)).Silent()
}

func (w *walk) attempt(knob string, value int) {
	if value == w.live[knob] {
		return
	}
	// The model's owner has no args, and a removal of the operator's value leaves no trace.
	isStated := w.declares || w.readsOwner && knob != "args"
	isUndo := value == w.wanted[knob] && w.live[knob] != 0 && isStated
	w.note("an attempt at", knob, value)
	admitted := w.write(w.Dev(), w.live.with(knob, value))
	require.False(w.t, admitted && value != w.wanted[knob], "a value passed that the operator does not want:\n%s", strings.Join(w.log, ""))
	if isUndo {
		w.undos++
		if admitted {
			w.passed++
		}
	}
}

func (w *walk) step() {
	// Most steps go on with a knob that has been edited, as that is where an attempt can pass.
	knob := w.pick(knobs)
	for try := 0; try < 3 && !w.edited[knob]; try++ {
		knob = w.pick(knobs)
	}
	switch roll := w.random.IntN(100); {
	case roll < 12:
		w.want(w.wanted.with(knob, w.another(knob)))
	case roll < 17:
		w.want(w.past[w.random.IntN(len(w.past))])
	case roll < 19:
		w.touch()
	case roll < 22:
		w.want(w.wanted)
	case roll < 45:
		value := w.another(knob)
		if roll < 27 {
			value = w.earlier(knob)
		}
		w.note("an overridden edit of", knob, value)
		w.Unguarded(func() { w.write(w.Dev(), w.live.with(knob, value)) })
	case roll < 75:
		w.attempt(knob, w.earlier(knob))
	default:
		w.attempt(knob, w.wanted[knob])
	}
}

func TestNoAttemptPassesButAnUndo(t *testing.T) {
	const seeds, steps = 25, 30
	for name, setup := range map[string]walk{"revisions alone": {}, "the owner too": {readsOwner: true}, "a declaration too": {declares: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var undos, passed int
			for seed := range uint64(seeds) {
				w := setup
				w.Scenario, w.t, w.random = scenario.New(t, scenario.Given{Declares: w.declares}), t, rand.New(rand.NewPCG(seed, 16))
				w.used, w.edited, w.fresh = map[string][]int{}, map[string]bool{}, 10
				w.want(values{"replicas": 3, "image": 1, "limit": 1, "request": 0, "args": 0})
				for range steps {
					w.step()
				}
				undos, passed = undos+w.undos, passed+w.passed

				// After a restore one manager holds everything, so few undos are known. No other attempt may pass.
				w.note("a restore")
				w.Restore("velero")
				for range steps / 3 {
					w.step()
				}
			}
			require.GreaterOrEqual(t, passed*10, undos*9)
		})
	}
}
