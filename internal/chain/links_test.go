package chain_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestHowADifferenceIsShown(t *testing.T) {
	isBlamed := func(s *shop) bool { return s.is(chain.Pending).Difference.Edit != nil }
	inShop(t, map[string]func(*shop){
		"an exempt field is none": func(s *shop) {
			s.config = "exemptions: [{fields: [.spec.replicas]}]"
			s.patchOwner("spec: {replicas: 2}")
			s.is(chain.Applied)
		},
		"a bare pod is named": func(s *shop) {
			s.patchOwner("spec: {image: 'example/db:2'}")
			s.set, s.others = "", []string{barePod("db-1")}
			s.is(chain.Pending, "db-1 has example/db:1")
		},
		"a limit that was raised to the minimum": func(s *shop) {
			s.profile("minimumLimits: true, components: [{resources: spec.resources}]")
			s.patchOwner("spec: {resources: {limits: {memory: 128Mi}}}")
			s.patchSet(container("resources: {limits: {memory: 250Mi}}"))
			s.is(chain.Applied, "raises a limit to its minimum")
		},
		"a limit that the operator has added": func(s *shop) {
			s.patchOwner("spec: {resources: {requests: {cpu: 1}}}")
			s.patchSet(container("resources: {requests: {cpu: 1}, limits: {cpu: 2}}"))
			require.Contains(s.t, fmt.Sprintf("%#v", s.assess().Children[0].Workload.AllLinks(nil)), "the operator added it")
		},
		"a hand edit is not blamed for a later change": func(s *shop) {
			s.editByHand(at(time.Minute), imageField, running("example/db:debug"))
			require.True(s.t, isBlamed(s))
			s.change("image", "example/db:2")
			require.False(s.t, isBlamed(s))
		},
		"unless the edit has no time": func(s *shop) {
			s.editByHand("", imageField, running("example/db:debug"))
			require.True(s.t, isBlamed(s))
		},
		"or the change has none": func(s *shop) {
			s.patchOwner("metadata: {generation: 2}")
			s.editByHand(at(time.Minute), imageField, running("example/db:debug"))
			require.True(s.t, isBlamed(s))
		},
		"what the operator has not applied comes first": func(s *shop) {
			s.editByHand(at(time.Minute), imageField, running("example/db:debug"))
			s.others = []string{ownedSet("db-b", running("example/db:0"))}
			s.is(chain.Pending, "db-b has example/db:0")
		},
		"a hand edit by nobody that managedFields name": func(s *shop) {
			s.patchOwner("metadata: {generation: 2}")
			s.patchSet(noPods, unheldReplicas())
			require.Equal(s.t, "spec.replicas asks for 1, and db has 0 after a hand edit", s.is(chain.Pending).Message)
		},
		"a scale with no time may be older than the change": func(s *shop) {
			s.patchSet(noPods, unheldReplicas())
			s.change("replicas", "2")
			require.False(s.t, isBlamed(s))
		},
		"a count is that of the group": func(s *shop) {
			s.patchOwner("spec: {replicas: 2}")
			s.set, s.others = "", []string{barePod("db-1")}
			s.is(chain.Pending, "db-* has 1")
		},
		"a value that may be secret is not shown": func(s *shop) {
			s.patchOwner("spec: {nodeSelector: {disk: fast}}")
			link := s.is(chain.Pending, "db lacks some of what is in spec.nodeSelector").Difference
			require.Equal(s.t, []string{"set", "not the same"}, []string{link.Asked, link.Live})
		},
		"a limit that the workload lacks": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), "spec: {resources: {limits: {memory: 1Gi}}}")
			s.is(chain.Pending, "asks for 1Gi, and db has unset")
		},
		"an autoscaler excuses only the count": func(s *shop) {
			s.patchOwner("spec: {replicas: 2, image: 'example/db:2'}")
			s.around.Autoscaled = true
			s.is(chain.Pending, "spec.image")
		},
		"a count that an autoscaler holds": func(s *shop) {
			s.patchSet("spec: {replicas: 3}", unheldReplicas(`{manager: keda, fieldsV1: {"f:spec": {"f:replicas": {}}}}`))
			s.is(chain.Applied)
		},
		"a stop excuses only the count": func(s *shop) {
			s.patchOwner("spec: {shutdown: true, image: 'example/db:2'}")
			s.patchSet(noPods)
			s.is(chain.Pending, "spec.image")
		},
		"and only a count of zero": func(s *shop) {
			s.patchOwner("spec: {shutdown: true, replicas: 3}")
			s.is(chain.Pending, "spec.replicas")
		},
	})
}

// unheldReplicas is a patch for a set whose replicas the operator no longer holds. It adds the entries to managedFields.
func unheldReplicas(entries ...string) string {
	patch := strings.Replace(apistub.OwnedBy("Store", "db"), `"f:replicas": {}, `, "", 1)
	return strings.Replace(patch, "managedFields: [", "managedFields: ["+strings.Join(append(entries, ""), ","), 1)
}

func TestWhichLinksAreListed(t *testing.T) {
	const added = "the operator added it"
	// notes has the note of each link of the StatefulSet, by the setting's key.
	notes := func(s *shop) map[string]string {
		found := map[string]string{}
		for _, link := range s.assess().Children[0].Workload.AllLinks(nil) {
			found[link.Setting.Key] = link.Note
		}
		return found
	}
	inShop(t, map[string]func(*shop){
		"a quantity that is met, and no other setting that is": func(s *shop) {
			s.patchOwner("spec: {resources: {requests: {cpu: 1}}, " + aAndB + "}")
			s.patchSet(container("resources: {requests: {cpu: 1}, limits: {cpu: 2}}"), podSpec(aAndB))
			require.Equal(s.t, map[string]string{"": "", "requests.cpu": "", "limits.cpu": added}, notes(s))
		},
		"no limit for which the owner has no field": func(s *shop) {
			s.patchSet(container("resources: {limits: {cpu: 2}}"))
			require.NotContains(s.t, notes(s), "limits.cpu")
		},
		"none that a person has added": func(s *shop) {
			s.profile("components: [{resources: spec.resources}]")
			s.editByHand(at(0), `"f:containers": {'k:{"name":"db"}': {"f:resources": {"f:limits": {"f:cpu": {}}}}}`, container("resources: {limits: {cpu: 2}}"))
			require.NotContains(s.t, notes(s), "limits.cpu")
		},
		"none where the owner was not read": func(s *shop) {
			s.profile("components: [{resources: spec.resources}]")
			s.patchSet(container("resources: {limits: {cpu: 2}}"))
			s.errs["owner"] = chain.ErrWithheld
			require.Empty(s.t, notes(s))
		},
		"a choice that only the record knows": func(s *shop) {
			choosingAlways(s)
			s.change("tuning", "fast")
			require.Contains(s.t, notes(s)["imagePullPolicy"], "the operator's own choice")
		},
	})
}

func TestWhenTheClaimsDecide(t *testing.T) {
	sizes := func(s *shop, asked, claim string) {
		s.patchOwner("spec: {storage: {size: " + asked + "}}")
		s.patchSet(claimOf10Gi)
		s.around.Claims = []chain.Claim{{Name: "data-db-0", Size: claim}}
	}
	inShop(t, map[string]func(*shop){
		"all have the size": func(s *shop) {
			sizes(s, "10Gi", "10Gi")
			s.is(chain.Applied)
		},
		"a claim has not grown enough": func(s *shop) {
			sizes(s, "20Gi", "15Gi")
			s.is(chain.Pending, "asks for 20Gi, and db has 10Gi")
		},
		"no claim can shrink": func(s *shop) {
			sizes(s, "5Gi", "10Gi")
			s.is(chain.Pending, "asks for 5Gi, and db has 10Gi")
		},
		"a set that the operator has made anew keeps its small claim": func(s *shop) {
			s.profile("deletesRefusedSets: true")
			sizes(s, "10Gi", "5Gi")
			s.is(chain.Pending, "5Gi in the claim data-db-0")
		},
	})
}
