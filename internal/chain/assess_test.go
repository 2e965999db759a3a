package chain_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestWhatIsABystander(t *testing.T) {
	rows := map[string]func(*shop){}
	for name, row := range map[string]struct {
		then func(*shop)
		// caveat is "" for a resource that must be waited for.
		caveat string
	}{
		"a listed resource that may not be read": {func(*shop) {}, "it may not be read"},
		"a declared monitor that does not exist": {func(s *shop) {
			s.declared, s.isOwnerGone, s.errs["owner"] = apistub.With(s.owner, noSettings), true, nil
		}, "it does not exist"},
		"not one that can be read":       {func(s *shop) { s.errs["owner"] = nil }, ""},
		"not one whose read has failed":  {func(s *shop) { s.errs["owner"] = errUnavailable }, ""},
		"not one that was named":         {func(s *shop) { s.isListed = false }, ""},
		"not one with a workload":        {func(s *shop) { s.set = ownedSet("db") }, ""},
		"not one with a profile":         {func(s *shop) { s.profile("managers: [operator]") }, ""},
		"not one that declares an image": {func(s *shop) { s.declared = s.owner }, ""},
		"not one that had a workload": {func(s *shop) {
			s.set, s.errs["owner"] = ownedSet("db"), nil
			s.startWait()
			s.assess()
			s.set, s.errs["owner"] = "", chain.ErrWithheld
		}, ""},
	} {
		rows[name] = func(s *shop) {
			s.set, s.isListed, s.errs["owner"] = "", true, chain.ErrWithheld
			row.then(s)
			node := s.assess()
			require.Equal(s.t, row.caveat != "", node.IsBystander)
			require.Equal(s.t, row.caveat != "", node.Done)
			require.Equal(s.t, row.caveat, strings.Join(node.Caveats, ""))
		}
	}
	inShop(t, rows)
}

func TestWhatLiesBelowAnOwner(t *testing.T) {
	// withBackup adds a generated owner whose only pod runs to its end.
	withBackup := func(s *shop) {
		pod := apistub.Pod("part", apistub.OwnedBy("Depot", "part"), "spec: {restartPolicy: Never}")
		s.others = []string{apistub.Owner("Depot", "part", apistub.OwnedBy("Store", "db"), noSettings, "status: {phase: Failed}"), pod}
	}
	inShop(t, map[string]func(*shop){
		"not a backup": func(s *shop) {
			withBackup(s)
			require.True(s.t, s.assess().Done)
		},
		"unless it may not be read": func(s *shop) {
			withBackup(s)
			s.errs["owner part"] = chain.ErrWithheld
			require.False(s.t, s.assess().Done)
		},
		"or a list of its workloads has failed": func(s *shop) {
			withBackup(s)
			s.errs["Deployment of part"] = errUnavailable
			require.False(s.t, s.assess().Done)
		},
		"a pool that has no pod yet": func(s *shop) {
			s.config = "operators: [{owner: Depot.example.com, belongsTo: {owner: Store.example.com, nameLabel: store}}]"
			s.others = []string{apistub.Owner("Depot", "part", "metadata: {labels: {store: db}}")}
			require.False(s.t, s.assess().Done)
		},
		"owners in a circle come to an end": func(s *shop) {
			s.patchOwner(apistub.OwnedBy("Depot", "part"))
			s.others = generatedOwner(time.Hour)
			require.Len(s.t, s.assess().Children, 2)
		},
		"a bare pod that is not ready": func(s *shop) {
			s.set, s.others = "", []string{barePod("db-1")}
			require.True(s.t, s.assess().Done)
			s.others = []string{barePod("db-1", "status: {conditions: null}")}
			require.False(s.t, s.assess().Done)
		},
		"the count of an operator that runs pods is not that of a helper": func(s *shop) {
			s.profile("runsPods: true")
			s.patchOwner("spec: {replicas: 3}")
			s.set = ownedSet("exporter", "kind: Deployment")
			s.is(chain.Applied)
		},
		"it is that of its pods": func(s *shop) {
			s.profile("runsPods: true")
			s.patchOwner("spec: {replicas: 3}")
			s.set, s.others = "", []string{barePod("node-1")}
			s.is(chain.Pending, "spec.replicas asks for 3")
		},
		"a workload that the caller has read stands in for the listed one": func(s *shop) {
			s.others = []string{cache()}
			source := s.source()
			s.editSet(running("example/db:0"))
			newer := ownership.ReadWorkload(s.parse(s.set), s.options.Catalog)
			owner := chain.NewAssessor(source, s.options).Around(s.t.Context(), newer).Parent
			require.Len(s.t, owner.Children, 2)
			require.Equal(s.t, chain.Pending, owner.State)
		},
		"a superseded workload is not held by its owner": func(s *shop) {
			s.patchOwner(readyFalse)
			s.set = ownedSet("db-a", "metadata: {labels: {pod-template-hash: a}}")
			s.others, s.namesTheSet = []string{ownedSet("db-b", "metadata: {labels: {pod-template-hash: b}}", made(time.Minute))}, true
			require.True(s.t, s.assess().Done)
		},
	})
}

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
