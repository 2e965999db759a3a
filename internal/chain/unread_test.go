package chain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestWhatCannotBeRead(t *testing.T) {
	inShop(t, map[string]func(*shop){
		"no flag passes a failed read of the owner": func(s *shop) {
			s.errs["owner"] = errUnavailable
			require.Equal(s.t, chain.ByFailedRead, s.is(chain.Unconfirmed).Cause)
		},
		"nor an owner of which nothing could be listed": func(s *shop) {
			s.patchOwner(onlyVersion)
			s.set, s.errs["Deployment"] = "", chain.ErrWithheld
			require.Equal(s.t, chain.ByFailedRead, s.is(chain.Unconfirmed).Cause)
		},
		"a ready topic needs no list": func(s *shop) {
			s.patchOwner("spec: {image: null}", readyTrue)
			s.set, s.errs["Deployment"] = "", chain.ErrWithheld
			s.is(chain.Applied)
		},
		"nor does a workload that was named": func(s *shop) {
			s.namesTheSet, s.errs["Deployment"] = true, chain.ErrWithheld
			s.is(chain.Applied)
		},
		"an owner alone in a file": func(s *shop) {
			s.set, s.isFile = "", true
			require.Equal(s.t, chain.ByUnread, s.is(chain.Unconfirmed, "its workloads were not read").Cause)
		},
		"the pods of an operator that runs its own": func(s *shop) {
			s.profile("runsPods: true")
			s.errs["Pod"] = chain.ErrWithheld
			s.is(chain.Unconfirmed, "its pods were not read")
		},
		"the pods of a custom set": func(s *shop) {
			s.patchOwner(customSet)
			s.set, s.errs["Pod"] = "", chain.ErrWithheld
			s.is(chain.Unconfirmed, "its pods were not read")
		},
		"the claims of a smaller template": func(s *shop) {
			s.patchOwner("spec: {storage: {size: 20Gi}}")
			s.patchSet(claimOf10Gi)
			s.errs["claims"] = chain.ErrWithheld
			s.is(chain.Pending, "the claims may not be read")
		},
		"no flag passes an owner whose right is lost while wait runs": func(s *shop) {
			s.startWait()
			s.is(chain.Applied)
			s.errs["owner"] = chain.ErrWithheld
			require.Equal(s.t, chain.ByFailedRead, s.is(chain.Unconfirmed).Cause)
		},
		"nor one whose workload has dropped out of sight": func(s *shop) {
			s.others = []string{cache()}
			s.startWait()
			s.is(chain.Applied)
			s.others, s.errs["Deployment"] = nil, chain.ErrWithheld
			require.Equal(s.t, chain.ByFailedRead, s.becomes(chain.Unconfirmed).Cause)
		},
		"one kind of workload beside another that was read": func(s *shop) {
			s.patchOwner(noSettings)
			s.errs["Deployment"] = chain.ErrWithheld
			require.Equal(s.t, chain.ByUnread, s.is(chain.Unconfirmed, "its Deployments may not be read").Cause)
		},
		"a monitor with no status needs no list": func(s *shop) {
			s.patchOwner(noSettings)
			s.set, s.errs["Deployment"] = "", chain.ErrWithheld
			s.is(chain.Applied, "its status does not complain")
		},
		"a file with bare pods needs no workload": func(s *shop) {
			s.set, s.others, s.isFile = "", []string{barePod("db-1")}, true
			s.is(chain.Applied)
		},
		"an operator that runs its own pods, which were read": func(s *shop) {
			s.profile("runsPods: true")
			s.is(chain.Applied)
		},
		"what looks like a custom set, and has a workload": func(s *shop) {
			s.patchOwner(customSet)
			s.errs["Pod"] = chain.ErrWithheld
			s.is(chain.Applied)
		},
		"the owners that it may generate": func(s *shop) {
			s.errs["generated"] = chain.ErrWithheld
			s.is(chain.Unconfirmed, "forbidden")
			s.errs["generated"] = errUnavailable
			require.Equal(s.t, chain.ByFailedRead, s.is(chain.Unconfirmed).Cause)
		},
		"claims that may not be read, under a template that is met": func(s *shop) {
			s.patchOwner("spec: {storage: {size: 10Gi}}")
			s.patchSet(claimOf10Gi)
			s.errs["claims"] = chain.ErrWithheld
			s.is(chain.Applied)
		},
		"an owner that is gone": func(s *shop) {
			s.isOwnerGone = true
			require.ErrorIs(s.t, s.assess().Err, chain.ErrNotFound)
		},
	})
}

func TestAFailedReadLetsNothingPass(t *testing.T) {
	rows := map[string]func(*shop){}
	for _, read := range []string{"record", "whole Store", "whole StatefulSet", "dependents", "deleted"} {
		rows[read] = func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.errs[read] = errUnavailable
			require.Equal(s.t, chain.ByFailedRead, s.is(chain.Unconfirmed, "unavailable").Cause)
		}
	}
	for _, read := range []string{"pods", "events of StatefulSet", "events of Pod", "revisions", "autoscalers"} {
		rows[read] = func(s *shop) {
			s.patchOwner("spec: {replicas: 2}")
			s.patchSet(written(time.Hour), midRollout)
			s.others, s.errs[read] = []string{apistub.Pod("db", "status: {conditions: null}")}, errUnavailable
			node := s.assess()
			require.True(s.t, node.HasFailedRead())
			require.Equal(s.t, chain.ByFailedRead, node.Children[0].Verdict.Cause)
		}
	}
	rows["the revisions of a set that may be in a restart loop"] = func(s *shop) {
		s.patchSet(written(time.Hour))
		s.errs["revisions"] = errUnavailable
		require.True(s.t, s.assess().HasFailedRead())
	}
	rows["no other answer hides it, and it is listed once"] = func(s *shop) {
		s.patchOwner(clusterScoped, apistub.Changed(5*time.Minute), seenAt2)
		s.others = []string{ownedSet("web", "metadata: {namespace: other}")}
		s.errs["Pod"], s.errs["Deployment"], s.errs["deleted"] = chain.ErrWithheld, errUnavailable, errUnavailable
		want := []chain.Unread{{Kind: "Deployment", Err: errUnavailable}, {Kind: "Pod", Err: chain.ErrWithheld}, {Kind: "Pod", Err: errUnavailable}}
		require.Equal(s.t, want, s.assess().Unread)
	}
	rows["the owner changes between two reads"] = func(s *shop) {
		s.startGuard()
		s.newer = apistub.With(s.owner, "metadata: {generation: 2}")
		s.is(chain.Unconfirmed, "it changed while it was read")
	}
	rows["or is deleted"] = func(s *shop) {
		s.startGuard()
		s.errs["whole Store"] = chain.ErrNotFound
		s.is(chain.Unconfirmed, "it changed while it was read")
	}
	rows["a missing right is no failure"] = func(s *shop) {
		s.startGuard()
		s.errs["whole Store"] = chain.ErrWithheld
		s.is(chain.Applied)
	}
	inShop(t, rows)
}

// Each read costs a request for every owner of a scan. Here a needless one fails, and so holds the owner.
func TestWhatNeedNotBeRead(t *testing.T) {
	spares := func(s *shop, read string) {
		s.errs[read] = errUnavailable
		require.False(s.t, s.assess().HasFailedRead())
	}
	inShop(t, map[string]func(*shop){
		"the whole of an owner whose change has landed": func(s *shop) {
			s.startGuard()
			s.stopGuard()
			spares(s, "whole Store")
		},
		"the record of an owner that is gone": func(s *shop) {
			s.isOwnerGone = true
			spares(s, "record")
		},
		"the record of a built-in owner": func(s *shop) {
			s.patchOwner("{apiVersion: v1, kind: ConfigMap, spec: null}")
			spares(s, "record")
		},
		"the Services of a topic": func(s *shop) {
			s.patchOwner(noSettings, apistub.Changed(5*time.Minute))
			s.set = ""
			spares(s, "dependents")
		},
		"the pods of the namespace, for a new owner": func(s *shop) {
			s.patchOwner(made(time.Minute))
			spares(s, "deleted")
		},
		"any other namespace, for a cluster-scoped owner": func(s *shop) {
			s.patchOwner(clusterScoped, apistub.Changed(5*time.Minute), seenAt2)
			s.is(chain.Applied)
		},
		"the revisions of a set that was not written since the change": func(s *shop) {
			s.patchOwner(apistub.Changed(5 * time.Minute))
			s.patchSet(midRollout)
			spares(s, "revisions")
		},
		"or of a Deployment": func(s *shop) {
			s.patchSet("kind: Deployment", midRollout)
			spares(s, "revisions")
		},
		"or of a set that has rolled no pod after another": func(s *shop) {
			s.others = []string{apistub.Pod("db")}
			spares(s, "revisions")
		},
		"or of a set whose owner was not read": func(s *shop) {
			s.patchSet(midRollout)
			s.errs["owner"] = chain.ErrWithheld
			spares(s, "revisions")
		},
		"or of a superseded set": func(s *shop) {
			s.set = ownedSet("db-a", "metadata: {labels: {pod-template-hash: a}}", midRollout)
			s.others = []string{ownedSet("db-b", "metadata: {labels: {pod-template-hash: b}}", made(time.Minute))}
			spares(s, "revisions")
		},
		"the autoscalers, where the count is met": func(s *shop) { spares(s, "autoscalers") },
		"or for bare pods, which none can scale": func(s *shop) {
			s.patchOwner("spec: {replicas: 2}")
			s.hasOnly(barePod("db-1"))
			spares(s, "autoscalers")
		},
		"the claims, where the set has no template for one": func(s *shop) {
			s.patchOwner("spec: {storage: {size: 5Gi}, " + aAndB + "}")
			s.patchSet(podSpec(aAndB))
			spares(s, "claims")
		},
		"the Events of a pod that is ready, or has ended": func(s *shop) {
			s.others = []string{apistub.Pod("db")}
			spares(s, "events of Pod")
			s.others = []string{apistub.Pod("db", "status: {phase: Failed}")}
			spares(s, "events of Pod")
		},
		"the whole of a declared owner that is gone": func(s *shop) {
			s.declared, s.isOwnerGone = s.owner, true
			s.errs["whole Store"] = errUnavailable
			s.is(chain.Missing, "it is gone")
		},
	})
}
