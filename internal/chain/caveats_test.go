package chain_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestWhatAnAppliedOwnerCannotVouchFor(t *testing.T) {
	const noRecord, inVain = "the guard has no record", "was changed, and no workload takes that from it"
	hasNone := func(s *shop) { require.Empty(s.t, s.becomes(chain.Applied).Caveats) }
	guarded := func(s *shop, spec string) {
		s.patchOwner(seenAt1, spec)
		s.startGuard()
	}
	inShop(t, map[string]func(*shop){
		"wait cannot see a removal without a record": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), seenAt2)
			hasNone(s)
			s.startWait()
			s.becomes(chain.Applied, noRecord)
		},
		"nor with one that is newer than the change": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), seenAt2)
			s.record = &rolloutcheck.Check{}
			s.record.Status.Owner.UID = "Store-db"
			s.startWait()
			s.becomes(chain.Applied, noRecord)
		},
		"a topic has no workload to ignore one": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), noSettings)
			s.set = ""
			s.startWait()
			require.Equal(s.t, []string{"it owns no workload that was found"}, s.becomes(chain.Applied).Caveats)
		},
		"an image that goes to no workload": func(s *shop) {
			guarded(s, "spec: {backup: {image: 'example/backup:1'}}")
			s.change("backup", "{image: 'example/backup:2'}")
			s.record.Status.Changes[0].Set = []string{"spec.backup.image"}
			s.becomes(chain.Applied, "spec.backup.image "+inVain)
		},
		"not a field that is no image or quantity": func(s *shop) {
			guarded(s, "")
			s.change("tuning", "fast")
			hasNone(s)
		},
		"nor an image that a workload has": func(s *shop) {
			guarded(s, "")
			s.change("image", "example/db:2")
			s.writeSet(running("example/db:2"))
			hasNone(s)
		},
		"nor one that a generated owner may pass on": func(s *shop) {
			s.set, s.others = "", generatedOwner(time.Hour)
			guarded(s, "")
			s.change("image", "example/db:2")
			hasNone(s)
		},
		"nor one in a pod template": func(s *shop) {
			s.set, s.others = "", []string{barePod("db-a")}
			guarded(s, "spec: {image: null, "+onePod+"}")
			s.change("template", "{spec: {containers: [{name: db, image: 'example/db:2'}]}}")
			s.record.Status.Changes[0].Set = []string{`spec.template.spec.containers[name="db"].image`}
			hasNone(s)
		},
		"a workload that the operator has retired": func(s *shop) {
			s.profile("retiredAnnotation: example.com/retired")
			s.patchSet("metadata: {annotations: {example.com/retired: 'yes'}}")
			require.Contains(s.t, fmt.Sprint(s.assess().BriefCaveats()), "db: its operator has retired it")
		},
		"an owner that its Kustomization skips": func(s *shop) {
			s.patchOwner(`metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled},
		labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: shop}}`)
			require.Contains(s.t, fmt.Sprint(s.assess().Caveats), "does not update it")
		},
	})
}

func TestWhichRemovalIsAPatchByHand(t *testing.T) {
	const byHelm = "metadata: {annotations: {meta.helm.sh/release-name: db, meta.helm.sh/release-namespace: shop}}"
	removal := rolloutcheck.Change{Generation: 3, Manager: "kubectl-edit", Removed: []string{"spec.tuning"}}
	rows := map[string]func(*shop){}
	for name, row := range map[string]struct {
		owner         string
		last, earlier rolloutcheck.Change
		patches       int
	}{
		"of what Helm has set":         {byHelm, removal, rolloutcheck.Change{Manager: "helm", Set: removal.Removed}, 1},
		"after another patch":          {byHelm, removal, rolloutcheck.Change{Manager: "kubectl-edit", Set: []string{"spec.logging"}}, 1},
		"not of what a person has set": {byHelm, removal, rolloutcheck.Change{Manager: "kubectl-edit", Set: removal.Removed}, 0},
		"not where no tool deploys":    {"", removal, rolloutcheck.Change{}, 0},
		"not by Helm":                  {byHelm, rolloutcheck.Change{Generation: 3, Manager: "helm", Removed: removal.Removed}, rolloutcheck.Change{}, 0},
		"not where nothing is removed": {byHelm, rolloutcheck.Change{Generation: 3, Manager: "kubectl-edit"}, rolloutcheck.Change{}, 0},
	} {
		rows[name] = func(s *shop) {
			s.patchOwner(row.owner, "metadata: {generation: 3}")
			require.Empty(s.t, s.assess().HandPatches(), "only a record shows a removal")
			s.record = &rolloutcheck.Check{}
			s.record.Status.Owner.UID, s.record.Status.Changes = "Store-db", []rolloutcheck.Change{row.last, row.earlier}
			node := s.assess()
			require.Len(s.t, node.HandPatches(), row.patches)
			require.Empty(s.t, node.Children[0].HandPatches())
		}
	}
	inShop(t, rows)
}
