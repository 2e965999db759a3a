//go:build recorded

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// workloadTruth says which fields of a real owner set one workload's count, images and resources.
type workloadTruth struct {
	Replicas   string
	Containers map[string]struct {
		Image     []string
		Resources string
	}
}

// It needs no cluster. TestRealOperatorsWithoutAProfileGetNoWrongPatch sends the patches to one.
func TestRealOwnersAreBoundAsTheyAreLabelled(t *testing.T) {
	t.Run("owners and workloads", func(t *testing.T) { checkRealBindings(t, "owners", "workloads") })
	t.Run("rollouts", func(t *testing.T) { checkRealBindings(t, "rollouts/owners") })
}

func checkRealBindings(t *testing.T, folders ...string) {
	var located, settings int
	for _, folder := range folders {
		var truths map[string]struct{ Sets, Deployments, DaemonSets map[string]workloadTruth }
		content, err := os.ReadFile(realFiles(t, folder+"/truth.json")[0])
		require.NoError(t, errors.Join(err, json.Unmarshal(content, &truths)))

		for name, known := range truths {
			byKind := map[*workload.Kind]map[string]workloadTruth{
				workload.StatefulSet: known.Sets, workload.Deployment: known.Deployments, workload.DaemonSet: known.DaemonSets,
			}
			for _, suffix := range []string{"", "-pending"} {
				for _, bindings := range realBindings(t, realFiles(t, folder+"/"+name+suffix+".yaml")[0]) {
					w := bindings.Workload
					fields, isLabelled := byKind[w.Kind][w.Ref.Name]
					if !isLabelled && folder == "rollouts/owners" {
						continue // only its StatefulSets are labelled
					}
					check := func(setting workload.Setting, isMain bool, right ...string) {
						patched := patchedFields(bindings, setting)
						assert.Subset(t, right, patched, "%s%s: %s of %s", name, suffix, setting.Title(), w.Ref.Name)
						if isMain && suffix == "" && cmp.Or(right...) != "" {
							settings++
							located += min(len(patched), 1)
						}
					}
					check(workload.Setting{Type: workload.Replicas}, true, fields.Replicas)
					for _, container := range w.Containers {
						isMain := len(fields.Containers) == 1 || slices.Contains(mainContainers, container.Name) || container.Name == w.Ref.Name
						check(container.Setting(workload.Image, ""), isMain, fields.Containers[container.Name].Image...)
						check(container.Setting(workload.Resources, ""), isMain, fields.Containers[container.Name].Resources)
					}
				}
			}
		}
	}
	t.Logf("%d of %d counts, main images and main resources have a field to patch", located, settings)
	require.GreaterOrEqual(t, located*10, settings*9)
}

// Each of these owners has a count of 2, a limit of 4Gi, a volume of 10Gi and one env entry, all for the same set.
func TestRealOwnersShowAChangeAsASureDifference(t *testing.T) {
	changes := map[workload.SettingType]*strings.Replacer{
		workload.Replicas:  strings.NewReplacer(`"replicas":2`, `"replicas":5`),
		workload.Image:     strings.NewReplacer("v3.0", "v3.1", "db:v1.0", "db:v1.1", "2.1.8", "2.2.0", "v0.39", "v0.40"),
		workload.Resources: strings.NewReplacer(`"4Gi"`, `"6Gi"`),
		workload.Storage:   strings.NewReplacer(`"10Gi"`, `"20Gi"`),
		workload.Env:       strings.NewReplacer("OLD_FLAG", "NEW_FLAG"),
	}
	for name, set := range map[string]string{
		"risingwave": "rw-compute", "greptime": "gt-datanode", "doris": "dc-be", "thanos": "thanos-receive-ingester-tr-blue",
	} {
		content, err := os.ReadFile(realFiles(t, "rollouts/owners/"+name+".yaml")[0])
		require.NoError(t, err)
		contents, err := cluster.ReadManifest(bytes.NewReader(content))
		require.NoError(t, err)
		saved, err := json.Marshal(contents.CustomResources[0].Node)
		require.NoError(t, err)
		all := realBindings(t, realFiles(t, "rollouts/owners/"+name+".yaml")[0])
		own := all[slices.IndexFunc(all, func(b *owner.Ties) bool { return b.Workload.Ref.Name == set })]
		for _, bindings := range all {
			for _, binding := range bindings.All {
				assert.False(t, binding.Differs, "%s is healthy: %s", bindings.Workload.Ref.Name, binding.Field())
			}
		}

		for changed, change := range changes {
			resource, err := object.Parse([]byte(change.Replace(string(saved))))
			require.NoError(t, err)
			read := owner.Read(resource, own.Tree.Reference.Profile)
			read.Changed = own.Workload.Written.Add(time.Hour)
			// The commands read every kind, and the guard reads sets alone.
			for _, unread := range [][]*workload.Kind{nil, {workload.Deployment, workload.DaemonSet}} {
				isUnread := func(w *workload.Workload) bool { return slices.Contains(unread, w.Kind) }
				tree := owner.TieFields(own.Tree.Reference, read, slices.DeleteFunc(own.Tree.All(), isUnread), unread)
				var differing []workload.SettingType
				for _, binding := range tree.Of(own.Workload.Ref).All {
					if binding.Differs && binding.IsSure() {
						differing = append(differing, binding.Setting.Type)
					}
				}
				differing = slices.Compact(differing)
				assert.Equal(t, []workload.SettingType{changed}, differing, "%s: %d unread", name, len(unread))
			}
		}
	}
}

// patchedFields returns the fields that a printed patch would go to.
func patchedFields(bindings *owner.Ties, setting workload.Setting) []string {
	location, binding := bindings.Location(setting), bindings.Of(setting)
	if location.Basis < owner.Derived || binding != nil && binding.CountsWorkloads {
		return nil
	}
	var fields []string
	for _, path := range location.Fields() {
		fields = append(fields, path.String())
	}
	return fields
}

func realBindings(t *testing.T, file string) []*owner.Ties {
	t.Helper()
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	contents, err := cluster.ReadManifest(bytes.NewReader(content))
	require.NoError(t, err)
	catalog := config.NewCatalog(nil)
	source := cluster.NewFile(contents, catalog)
	var all []*owner.Ties
	for _, saved := range contents.Workloads {
		if of := ownership.OwnerOf(saved, catalog); of != nil {
			all = append(all, chain.Assess(t.Context(), source, chain.Target{Ref: of.Ref}, chain.Options{Settings: config.Settings{Catalog: catalog}}).Tree.Of(saved.Ref))
		}
	}
	return all
}

func TestRealStatusesHoldTheGateUnlessTheyAreHealthy(t *testing.T) {
	content, err := os.ReadFile(realFiles(t, "statuses/statuses.jsonl")[0])
	require.NoError(t, err)
	var troubled, held int
	for line := range bytes.Lines(content) {
		saved := field.NewNode(line)
		status := fmt.Sprintf(`{"metadata":{"generation":%d},"status":%s}`, saved.Get("generation").Int(1), saved.Get("status").Raw())
		documents := []string{apistub.Owner("Store", "db", status), apistub.Set("db", apistub.OwnedBy("Store", "db"), "metadata: {generation: 2}", "status: {observedGeneration: 2}")}
		documents[0] = apistub.With(documents[0], `metadata: {managedFields: [{manager: helm, time: "2020-01-01T00:00:00Z", fieldsV1: {"f:spec": {}}}]}`)
		contents, err := cluster.ReadManifest(strings.NewReader(strings.Join(documents, "\n---\n")))
		require.NoError(t, err)
		catalog := config.NewCatalog(nil)
		target := chain.Target{Ref: contents.CustomResources[0].Ref}
		verdict := chain.Assess(t.Context(), cluster.NewFile(contents, catalog), target, chain.Options{Settings: config.Settings{Catalog: catalog}}).Verdict

		if saved.Get("label").Text() == "Healthy" {
			assert.Equal(t, chain.Applied, verdict.State, "%s: %s", saved.Get("kind").Text(), verdict.Message)
			continue
		}
		troubled++
		if verdict.State != chain.Applied {
			held++
		}
	}
	t.Logf("%d of %d troubled owners hold the gate, and every healthy one passes", held, troubled)
	require.GreaterOrEqual(t, held*10, troubled*9)
}
