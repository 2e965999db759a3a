package chain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestTheReasonOfAVerdict(t *testing.T) {
	store := object.Ref{APIVersion: "example.com/v1", Kind: "Store"}
	release := object.Ref{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease"}
	for _, row := range []struct {
		of     object.Ref
		state  chain.State
		cause  chain.Cause
		reason workload.Reason
	}{
		{store, chain.Missing, 0, chain.OwnerNotApplied},
		{store, chain.Paused, 0, chain.OwnerPaused},
		{store, chain.Failing, 0, chain.OwnerFailing},
		{store, chain.Pending, 0, chain.OwnerNotApplied},
		{store, chain.Unconfirmed, 0, chain.OwnerUnconfirmed},
		{store, chain.Unconfirmed, chain.ByFailedRead, chain.NotRead},
		{release, chain.Pending, 0, chain.ReleaseNotApplied},
		{release, chain.Paused, 0, chain.ReleaseSuspended},
		{release, chain.Failing, 0, chain.ReleaseFailing},
		{release, chain.Failing, chain.ByRollback, chain.ReleaseRolledBack},
		{release, chain.Pending, chain.ByDrift, chain.ReleaseOutOfSync},
		{release, chain.Pending, chain.ByLeftover, chain.ReleaseOutOfSync},
		{release, chain.Unconfirmed, chain.ByFailedRead, chain.NotRead},
	} {
		node := &chain.Node{Ref: row.of, Verdict: chain.Verdict{State: row.state, Cause: row.cause}}
		node.AtTimeout(chain.Options{})
		require.Equal(t, row.reason, node.Blockers[0].Reason)
	}
}

func TestWhatAFlagLetsPass(t *testing.T) {
	canary := func(s *shop) {
		s.patchOwner("spec: {replicas: 2}")
		s.patchSet(`{spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}},
			status: {replicas: 2, readyReplicas: 2, availableReplicas: 2, currentReplicas: 1, updatedReplicas: 1, updateRevision: b}}`)
	}
	passes := func(s *shop) bool { return s.assess().Done }
	inShop(t, map[string]func(*shop){
		"a canary, and no other rollout": func(s *shop) {
			canary(s)
			require.False(s.t, passes(s))
			s.options.AcceptsCanary = true
			require.True(s.t, passes(s))
			s.patchSet(midRollout)
			require.False(s.t, passes(s))
		},
		"an Unconfirmed owner, unless a read has failed": func(s *shop) {
			s.patchOwner(apistub.Changed(5 * time.Minute))
			s.options.AcceptsUnconfirmed = true
			require.True(s.t, passes(s))
			s.errs["Deployment"] = errUnavailable
			require.False(s.t, passes(s))
		},
		"and no owner in another state": func(s *shop) {
			s.patchOwner(readyFalse)
			s.options.AcceptsUnconfirmed = true
			require.False(s.t, passes(s))
		},
		"nor a rollout under an Unconfirmed owner": func(s *shop) {
			s.patchOwner(apistub.Changed(5 * time.Minute))
			s.patchSet(midRollout)
			s.options.AcceptsUnconfirmed, s.namesTheSet = true, true
			require.False(s.t, passes(s))
		},
		"a generated owner that had no time to settle": func(s *shop) {
			s.others, s.options.AcceptsUnconfirmed = generatedOwner(time.Second), true
			node := s.assess()
			require.False(s.t, node.Done)
			node.AtTimeout(s.options)
			require.True(s.t, node.Done)
		},
	})
}

func TestWhichBlockerComesFirst(t *testing.T) {
	const settles = "a change of a moment ago"
	first := func(s *shop) string {
		node, _ := s.assess().FirstBlocker()
		return node.Ref.Kind
	}
	rows := map[string]func(*shop){}
	for name, row := range map[string]struct{ owner, first string }{
		"the rollout's, under an owner that passes": {"", "StatefulSet"},
		"or that is at work":                        {"status: {phase: Updating}", "StatefulSet"},
		"or that settles":                           {settles, "StatefulSet"},
		"a failing owner's":                         {"status: {phase: Failed}", "Store"},
		"that of an owner with a difference":        {"spec: {replicas: 2}", "Store"},
	} {
		rows[name] = func(s *shop) {
			s.patchSet(midRollout)
			if row.owner == settles {
				s.change("tuning", "fast")
			} else {
				s.patchOwner(row.owner)
			}
			require.Equal(s.t, row.first, first(s))
		}
	}
	rows["a vague one, where there is no other"] = func(s *shop) {
		s.patchOwner("status: {phase: Updating}")
		_, blocker := s.assess().FirstBlocker()
		require.Equal(s.t, chain.OwnerNotApplied, blocker.Reason)
	}
	rows["a manifest's"] = func(s *shop) {
		s.patchOwner("status: {phase: Updating}")
		s.patchSet(midRollout)
		s.declared = apistub.With(s.owner, "spec: {replicas: 2}")
		require.Equal(s.t, "Store", first(s))
	}
	rows["not that of a node which passes, or has none"] = func(s *shop) {
		held := &chain.Node{Blockers: []workload.Blocker{{Reason: workload.CrashLoop}}}
		canary := &chain.Node{Passes: true, Blockers: []workload.Blocker{{Reason: workload.PartitionHolds}}}
		node, _ := (&chain.Node{Children: []*chain.Node{canary, {Children: []*chain.Node{held}}, {}}}).FirstBlocker()
		require.Same(s.t, held, node)
		canary.Parent = held
		require.Same(s.t, held, canary.Holder())
	}
	inShop(t, rows)
}

func TestWhichBlockerNeedsAPerson(t *testing.T) {
	owned := &chain.Workload{Evidence: workload.Evidence{OwnerKind: "Store"}}
	for name, row := range map[string]struct {
		node   chain.Node
		reason workload.Reason
		needs  bool
	}{
		"a partition":             {chain.Node{Workload: &chain.Workload{}}, workload.PartitionHolds, true},
		"OnDelete":                {chain.Node{Workload: &chain.Workload{}}, workload.WaitsForDeletion, true},
		"an operator's partition": {chain.Node{Workload: owned}, workload.PartitionHolds, false},
		"a crash loop":            {chain.Node{}, workload.CrashLoop, true},
		"a missing right":         {chain.Node{Verdict: chain.Verdict{Cause: chain.ByUnread}}, chain.OwnerUnconfirmed, true},
		"a hand edit":             {chain.Node{Verdict: chain.Verdict{Difference: &chain.Link{Edit: &workload.Edit{}}}}, chain.OwnerNotApplied, true},
		"another difference":      {chain.Node{Verdict: chain.Verdict{Difference: &chain.Link{}}}, chain.OwnerNotApplied, false},
		"an owner at work":        {chain.Node{}, chain.OwnerNotApplied, false},
	} {
		require.Equal(t, row.needs, row.node.NeedsAPerson(workload.Blocker{Reason: row.reason}), name)
	}
}

func TestWhatRaisesNoAlarm(t *testing.T) {
	for name, of := range map[string]owner.Owner{
		"gone":                {Presence: owner.Missing},
		"being deleted":       {Terminating: true},
		"paused by a profile": {PausedBy: []config.Switch{{}}},
		"paused by a field":   {SeemsPausedBy: "spec.paused"},
	} {
		node := chain.Node{Tree: &owner.Tree{Owner: of}, Verdict: chain.Verdict{State: chain.Failing}}
		require.False(t, node.IsAlarming(), name)
	}
	unread := chain.Node{Tree: &owner.Tree{}, Verdict: chain.Verdict{State: chain.Pending, Cause: chain.ByUnread}}
	require.False(t, unread.IsAlarming())
}
