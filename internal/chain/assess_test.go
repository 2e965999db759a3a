package chain_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/owner"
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
		"the fields of an operator that runs pods may not be for a workload beside them": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), seenAt2, "spec: {replicas: 3, resources: {limits: {memory: 4Gi}}}")
			s.set = ownedSet("exporter")
			s.is(chain.Pending)
			s.profile("runsPods: true")
			s.is(chain.Applied)
		},
		"they are for its pods": func(s *shop) {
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

func TestAWorkloadThatIsNamed(t *testing.T) {
	around := func(s *shop) *chain.Node {
		source := s.source()
		return chain.NewAssessor(source, s.options).Around(s.t.Context(), ownership.ReadWorkload(s.parse(s.set), s.options.Catalog))
	}
	inShop(t, map[string]func(*shop){
		"is gone": func(s *shop) {
			s.namesTheSet, s.errs["whole StatefulSet"] = true, chain.ErrNotFound
			s.is(chain.Missing, "it is gone")
		},
		"has no owner": func(s *shop) {
			s.set, s.namesTheSet = apistub.Set("db"), true
			require.True(s.t, s.assess().Done)
			require.Nil(s.t, around(s).Parent)
		},
		"has no owner, and lacks a pod": func(s *shop) {
			s.set, s.namesTheSet = apistub.Set("db", "status: {replicas: 0}"), true
			s.around.Events = []chain.Event{{Reason: "FailedCreate", Message: "exceeded quota"}}
			require.Equal(s.t, "exceeded quota", s.assess().Workload.Evidence.FailedCreate)
		},
		"belongs to a pod, which need not be read": func(s *shop) {
			s.patchSet("metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: leader, uid: leader, controller: true}]}")
			s.namesTheSet = true
			require.True(s.t, s.assess().Done)
		},
		"has outlived its owner": func(s *shop) {
			s.namesTheSet, s.isOwnerGone, s.goneAs = true, true, owner.NoSuchKind
			node := s.assess()
			require.True(s.t, node.Done)
			require.Contains(s.t, fmt.Sprint(node.Caveats), "does not exist")
		},
		"has the labels of an operator that is not installed": func(s *shop) {
			s.profile("match: {labels: {app: store}, ownerNameLabel: store}")
			s.set, s.namesTheSet = apistub.Set("db", "metadata: {labels: {app: store, store: db}}"), true
			s.isOwnerGone, s.goneAs = true, owner.NoSuchKind
			require.Empty(s.t, s.assess().Caveats)
		},
		"says that its owner holds it": func(s *shop) {
			s.patchOwner(readyFalse)
			require.Equal(s.t, "it reports Ready=False", s.assess().Summary)
			s.namesTheSet = true
			require.Contains(s.t, s.assess().Summary, "its owner Store/db")
		},
		"is not in its owner's list": func(s *shop) {
			source := s.source()
			unlisted := ownership.ReadWorkload(s.parse(cache()), s.options.Catalog)
			require.Len(s.t, chain.NewAssessor(source, s.options).Around(s.t.Context(), unlisted).Parent.Children, 2)
		},
		"leads up through each owner that can be read": func(s *shop) {
			s.patchOwner(apistub.OwnedBy("Depot", "whole"))
			require.Nil(s.t, around(s).Parent.Parent)
			s.others = []string{apistub.Owner("Depot", "whole")}
			require.Equal(s.t, "whole", around(s).Parent.Parent.Ref.Name)
		},
		"but to no built-in one": func(s *shop) {
			s.patchOwner("metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: leader-0, uid: pod-leader, controller: true}]}")
			s.others = []string{apistub.Pod("leader")}
			require.Nil(s.t, around(s).Parent.Parent)
		},
		"is not what its manifest declares": func(s *shop) {
			s.namesTheSet, s.declared = true, apistub.With(s.set, running("example/db:2"))
			node := s.assess()
			require.Equal(s.t, chain.Outdated, node.State)
			require.False(s.t, node.Done)
		},
	})
}

// slowSource notes the order of its reads. Each read of an owner takes a second.
type slowSource struct {
	chain.Source
	mu    sync.Mutex
	reads []string
}

func (s *slowSource) note(read string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads = append(s.reads, read)
}

func (s *slowSource) Owner(ctx context.Context, of *config.OwnerRef) (owner.Owner, error) {
	time.Sleep(time.Second)
	s.note(of.Ref.Kind)
	return s.Source.Owner(ctx, of)
}

func (s *slowSource) Workloads(ctx context.Context, of *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, error) {
	s.note("workloads")
	return s.Source.Workloads(ctx, of, kind)
}

func TestManyTargets(t *testing.T) {
	inShop(t, map[string]func(*shop){
		"every owner is read before any workload, 16 at a time": func(s *shop) {
			source, started := &slowSource{Source: s.source()}, time.Now()
			targets := slices.Repeat([]chain.Target{{Ref: s.parse(s.owner).Ref}}, 32)
			nodes := chain.NewAssessor(source, s.options).AssessAll(s.t.Context(), targets)
			require.True(s.t, nodes[31].Done)
			require.NotContains(s.t, source.reads[:32], "workloads")
			require.Equal(s.t, 4*time.Second, time.Since(started))
		},
	})
}
