package chain_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestWhatARecordKnowsOfAChange(t *testing.T) {
	// The operator has given db a new image, and has nothing to write to cache.
	newImage := func(s *shop, before func()) {
		s.patchOwner(seenAt1)
		s.others = []string{cache()}
		s.startGuard()
		before()
		s.change("image", "example/db:2")
		s.writeSet(running("example/db:2"))
	}
	inShop(t, map[string]func(*shop){
		"the time of a removal": func(s *shop) {
			s.patchOwner("spec: {tuning: fast}")
			s.editSet()
			s.startGuard()
			s.remove("tuning: null")
			s.becomes(chain.Unconfirmed, "nothing shows")
		},
		"a removal that it missed is new": func(s *shop) {
			s.editSet()
			s.patchOwner(apistub.Changed(2*time.Hour), "spec: {tuning: fast}")
			s.startGuard()
			s.stopGuard()
			s.remove("tuning: null")
			s.options.KeepsRecord = true
			s.becomes(chain.Unconfirmed, "nothing shows")
		},
		"or as old as the operator's next write": func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.writeSet()
			s.becomes(chain.Applied)
			s.stopGuard()
			s.remove("tuning: null")
			s.writeSet()
			s.becomes(chain.Applied)
		},
		"a generation that the operator has moved is no change": func(s *shop) {
			s.profile("managers: [operator]")
			s.patchOwner("status: {leader: db-0}", `metadata: {managedFields: [{manager: helm, `+at(time.Hour)+`, fieldsV1: {"f:spec": {"f:image": {}}}},
				{manager: operator, `+at(time.Hour)+`, fieldsV1: {"f:spec": {"f:replicas": {}}, "f:status": {"f:leader": {}}}}]}`)
			s.startGuard()
			s.patchOwner("metadata: {generation: 2}")
			require.Len(s.t, s.assess().Changes(), 1)
		},
		"a change in the second of the creation": func(s *shop) {
			s.patchOwner(made(-time.Minute))
			s.patchSet(made(-time.Minute), written(-time.Minute), "{metadata: {generation: 1}, status: {observedGeneration: 1}}")
			s.startGuard()
			s.change("tuning", "fast")
			s.becomes(chain.Applied)
		},
		"a change has landed, though the evidence is gone": func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.around.Dependents = []chain.Write{{Manager: "operator", Time: time.Now()}}
			s.becomes(chain.Applied)
			s.around.Dependents = nil
			s.editSet()
			s.is(chain.Applied)
		},
		"a revert of what a workload has already got": func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.writeSet(midRollout)
			s.becomes(chain.Applied)
			s.remove("tuning: null")
			s.becomes(chain.Unconfirmed)
		},
		"a workload that was made anew was written": func(s *shop) {
			s.editSet()
			s.startGuard()
			s.change("tuning", "fast")
			s.set = ownedSet("db", written(0), made(0), "{metadata: {uid: anew, generation: 1}, status: {observedGeneration: 1}}")
			s.is(chain.Applied)
		},
		"a field that is met needs only the guard's settle time": func(s *shop) {
			newImage(s, func() {})
			s.is(chain.Applied)
			s.stopGuard()
			s.options.Settle = time.Hour
			s.is(chain.Settling)
		},
		"not beside a removal": func(s *shop) {
			newImage(s, func() {})
			s.record.Status.Changes[0].Removed = []string{"spec.tuning"}
			s.is(chain.Settling)
		},
		"not after a change that the guard missed": func(s *shop) {
			newImage(s, func() { s.patchOwner("{metadata: {generation: 2}, spec: {tuning: fast}}") })
			s.is(chain.Settling)
		},
		"not in a list of containers": func(s *shop) {
			s.patchOwner("spec: {initContainers: [{name: setup, image: 'example/setup:1'}]}")
			setup := podSpec("initContainers: [{name: setup, image: 'example/setup:1', workingDir: /data}]")
			s.patchSet(setup)
			s.others = []string{apistub.With(cache(), setup)}
			s.startGuard()
			s.change("initContainers", "[{name: setup, image: 'example/setup:1', workingDir: /data}]")
			s.writeSet()
			s.is(chain.Settling)
		},
		"wait has no caveat for a change that has landed": func(s *shop) {
			s.patchOwner(apistub.Changed(2*time.Hour), seenAt2)
			s.startGuard()
			s.startWait()
			require.Empty(s.t, s.is(chain.Applied).Caveats)
		},
		"nor for one that is newer than the record": func(s *shop) {
			s.patchOwner(seenAt1)
			s.startGuard()
			s.stopGuard()
			s.change("tuning", "fast")
			s.startWait()
			require.Empty(s.t, s.becomes(chain.Applied).Caveats)
		},
		"a record that was cut": func(s *shop) {
			s.startGuard()
			s.record.Status.Workloads, s.record.Status.Truncated = nil, true
			s.is(chain.Applied, "no room for all its workloads")
		},
		"not beside paths that the record has left out": func(s *shop) {
			newImage(s, func() {})
			s.record.Status.Changes[0].MorePaths = 1
			s.is(chain.Settling)
		},
		"not for a change whose paths are unknown": func(s *shop) {
			newImage(s, func() {})
			s.record.Status.Changes[0].Set = nil
			s.is(chain.Settling)
		},
		"not for a count that may be of sets": func(s *shop) {
			s.patchOwner("spec: {replicas: 2}", seenAt1)
			s.set, s.others = ownedSet("db-1"), []string{ownedSet("db-2")}
			s.startGuard()
			s.change("replicas", "3")
			s.others = append(s.others, ownedSet("db-3", written(0)))
			s.is(chain.Settling)
		},
		"a removal that it missed dates from the first write after the change before": func(s *shop) {
			s.others = []string{cache(), ownedSet("proxy")}
			s.startGuard()
			s.change("tuning", "fast")
			s.writeSet()
			s.becomes(chain.Applied)
			s.stopGuard()
			s.remove("tuning: null")
			s.others = []string{apistub.With(cache(), written(20*time.Second)), ownedSet("proxy", written(10*time.Second))}
			require.Equal(s.t, 20*time.Second, time.Since(s.assess().Changes()[0].Time.Time))
		},
		"a new label is no change": func(s *shop) {
			s.profile("managers: [operator]")
			managers := `metadata: {generation: %d, managedFields: [{manager: helm, %s, fieldsV1: {"f:spec": {"f:image": {}}}},
		{manager: operator, ` + at(time.Hour) + `, fieldsV1: {"f:spec": {"f:replicas": {}}}}]}`
			s.patchOwner(fmt.Sprintf(managers, 1, at(time.Hour)))
			s.startGuard()
			s.patchOwner("metadata: {generation: 2}")
			s.assess()
			s.patchOwner(fmt.Sprintf(managers, 2, at(0)))
			require.Len(s.t, s.assess().Changes(), 1)
		},
	})
}

func TestWhoseARecordIs(t *testing.T) {
	admitted := func(s *shop, uid string) {
		change := rolloutcheck.Change{Generation: 1, Time: metav1.Now(), User: "dev"}
		s.record = &rolloutcheck.Check{}
		s.record.Status.Admitted = map[string]rolloutcheck.Admitted{"1-a": {Change: change, OwnerUID: uid}}
	}
	inShop(t, map[string]func(*shop){
		"not that of an earlier owner of the name": func(s *shop) {
			s.startGuard()
			s.stopGuard()
			s.record.Status.Owner.UID = "earlier"
			require.Nil(s.t, s.assess().Changes())
		},
		"a new one goes by what the webhook has admitted": func(s *shop) {
			admitted(s, "Store-db")
			require.Equal(s.t, "dev", s.assess().Changes()[0].User)
			admitted(s, "earlier")
			require.Nil(s.t, s.assess().Changes())
		},
		"one with no change yet": func(s *shop) {
			s.startGuard()
			s.record.Status.Changes = nil
			require.Len(s.t, s.assess().Changes(), 1)
		},
		"a cluster-scoped owner's, if all its workloads are in one namespace": func(s *shop) {
			s.startGuard()
			s.stopGuard()
			s.patchOwner(clusterScoped)
			require.NotNil(s.t, s.assess().Changes())
			s.others = []string{ownedSet("web", "metadata: {namespace: other}")}
			s.is(chain.Applied)
			require.Nil(s.t, s.assess().Changes())
		},
		"a workload has none": func(s *shop) {
			s.namesTheSet = true
			require.Nil(s.t, s.assess().Changes())
			require.Zero(s.t, s.assess().NextRecord(rolloutcheck.Record{}))
		},
	})
}

func TestWhatTheRecordKeeps(t *testing.T) {
	inShop(t, map[string]func(*shop){
		"an alarm, until the owner is gone": func(s *shop) {
			s.startGuard()
			s.change("image", "example/db:2")
			s.is(chain.Pending)
			require.Equal(s.t, "Pending", s.record.Status.Alarm.State)
			s.isOwnerGone = true
			s.assess()
			require.Zero(s.t, s.record.Status.Alarm)
			require.Len(s.t, s.record.Status.Changes, 2)
		},
		"when each change landed, or what superseded it": func(s *shop) {
			s.patchOwner(seenAt1)
			s.startGuard()
			s.change("tuning", "fast")
			s.change("tuning", "safe")
			s.change("logging", "debug")
			landed := time.Now()
			s.becomes(chain.Applied)
			s.change("logging", "info")
			s.change("tuning", "fast")
			s.becomes(chain.Applied)

			history := s.record.Status.Changes[2:]
			require.Equal(s.t, []int64{0, 0, 3, 0}, []int64{history[0].SupersededBy, history[1].SupersededBy, history[2].SupersededBy, history[3].SupersededBy})
			require.True(s.t, history[1].LandedTime.Time.Equal(landed))
			require.Zero(s.t, history[2].LandedTime, "it never landed")
			require.Zero(s.t, history[3].LandedTime, "it is older than the record")
		},
		"when a creation that the webhook saw landed, and a change that it missed": func(s *shop) {
			s.patchOwner(seenAt1)
			s.record, s.options.KeepsRecord = &rolloutcheck.Check{}, true
			s.record.Status.Owner.UID = "Store-db"
			s.record.Status.Changes = []rolloutcheck.Change{{Generation: 1, Time: metav1.Now(), User: "dev"}}
			s.becomes(chain.Applied)
			s.patchOwner(apistub.Changed(0), seenAt2)
			s.becomes(chain.Applied)
			require.NotZero(s.t, s.record.Status.Changes[0].LandedTime)
			require.NotZero(s.t, s.record.Status.Changes[1].LandedTime)
		},
		"no more ties than fit, and that it was cut": func(s *shop) {
			var env []string
			for i := range 400 {
				env = append(env, fmt.Sprintf("{name: FLAG_%d, value: set}", i))
			}
			list := "env: [" + strings.Join(env, ",") + "]"
			s.patchOwner("spec: {" + list + "}")
			s.patchSet(container(list))
			s.record, s.options.KeepsRecord = &rolloutcheck.Check{}, true
			s.record.Status.Owner.UID = "Store-db"
			for range 2 {
				s.assess()
				require.True(s.t, s.record.Status.Truncated)
				require.Empty(s.t, s.record.Status.Workloads)
			}
		},
		"the ties of the workloads that do fit": func(s *shop) {
			s.patchOwner("spec: {"+aAndB+"}", seenAt1)
			s.patchSet(podSpec(aAndB))
			s.startGuard()
			s.record.Status.Truncated = true
			s.remove("tolerations: null")
			s.becomes(chain.Unconfirmed, "spec.tolerations")
		},
		"a new workload's ties, for which a command need not read all of that workload": func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.others, s.errs["whole StatefulSet"] = []string{ownedSet("db-new")}, errors.New("it was read")
			require.True(s.t, s.assess().HasFailedRead())
			s.stopGuard()
			s.record.Status.Workloads = nil
			require.False(s.t, s.assess().HasFailedRead())
		},
		"a digest of the workloads in any order": func(s *shop) {
			s.others = []string{cache()}
			node := s.assess()
			digest := node.WorkloadsDigest()
			slices.Reverse(node.Children)
			require.Equal(s.t, digest, node.WorkloadsDigest())
		},
	})
}

func TestHowLongARefusalStands(t *testing.T) {
	note := func(s *shop) {
		s.record.Status.Refusals = map[string]rolloutcheck.Refusal{"set-db": {Generation: 1, Time: metav1.Now()}}
	}
	event := func(s *shop) {
		s.around.Events = []chain.Event{{Source: finding.EventSource, Reason: finding.UpdateRefused, Time: time.Now(), RefusedAt: new(int64(1)), Message: "serviceName"}}
	}
	refused := func(s *shop) {
		s.patchOwner(seenAt1)
		s.startGuard()
		s.change("serviceName", "other")
		note(s)
		s.becomes(chain.Failing, "refused")
	}
	inShop(t, map[string]func(*shop){
		"past a change to another field, until an update lands": func(s *shop) {
			refused(s)
			s.change("tuning", "fast")
			s.becomes(chain.Failing, "refused")
			s.writeSet()
			s.becomes(chain.Applied)
			require.Empty(s.t, s.record.Status.Refusals)
		},
		"or the spec is reverted, though its Event stays": func(s *shop) {
			refused(s)
			event(s)
			s.remove("serviceName: null")
			s.becomes(chain.Applied)
			s.stopGuard()
			s.is(chain.Applied)
		},
		"or a person accepts the change": func(s *shop) {
			refused(s)
			s.accept(2)
			s.is(chain.Applied)
			require.Empty(s.t, s.record.Status.Refusals)
		},
		"one long after a revert is new": func(s *shop) {
			refused(s)
			s.remove("serviceName: null")
			s.becomes(chain.Applied)
			note(s)
			s.is(chain.Failing)
		},
		"a change that was called done is no revert": func(s *shop) {
			s.patchOwner(seenAt1)
			s.startGuard()
			s.change("serviceName", "other")
			event(s)
			refusal := s.around.Events
			s.around.Events = nil
			s.becomes(chain.Applied)
			s.around.Events = refusal
			s.is(chain.Failing)
			require.Empty(s.t, s.record.Status.Refusals, "only the webhook notes one")
		},
		"nor is a spec that was not read": func(s *shop) {
			refused(s)
			s.record.Status.LastDone = rolloutcheck.LastDone{}
			s.errs["whole Store"] = chain.ErrWithheld
			s.is(chain.Failing)
		},
		"its Event says more than the record": func(s *shop) {
			refused(s)
			event(s)
			require.Equal(s.t, "serviceName", s.assess().Children[0].Workload.Refusal.Message)
		},
		"none is made up for a set with no generation": func(s *shop) {
			s.patchSet("metadata: {generation: null}")
			s.startGuard()
		},
	})
}
