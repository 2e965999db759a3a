//go:build recorded

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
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
	var located, settings int
	for _, folder := range []string{"owners", "workloads"} {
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
					fields := byKind[w.Kind][w.Ref.Name]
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
	t.Logf("%d of %d counts, main images and main resources have a field to patch, and none a wrong one", located, settings)
	require.GreaterOrEqual(t, located*10, settings*9)
}

// patchedFields returns the fields that a printed patch would go to.
func patchedFields(bindings *owner.Bindings, setting workload.Setting) []string {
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

func realBindings(t *testing.T, file string) []*owner.Bindings {
	t.Helper()
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	contents, err := cluster.ReadManifest(bytes.NewReader(content))
	require.NoError(t, err)
	catalog := config.NewCatalog(nil)
	source := cluster.NewFile(contents, catalog)
	var all []*owner.Bindings
	for _, saved := range contents.Workloads {
		if of := ownership.OwnerOf(saved, catalog); of != nil {
			all = append(all, chain.Assess(t.Context(), source, of, chain.Options{}).Tree.Of(saved.Ref))
		}
	}
	return all
}

func TestRealFilesAreCleanUnlessAChangeIsPending(t *testing.T) {
	s := inParallel(t, "")
	for _, file := range slices.Concat(realFiles(t, "owners/*.yaml"), realFiles(t, "workloads/*.yaml")) {
		code := 0
		if strings.HasSuffix(file, "-pending.yaml") {
			code = 1
		}
		s.admin(`stsguard scan --strict -f "$1"`, file).exits(code)
		s.admin(`stsguard explain --strict -f "$1"`, file).exits(code)
	}
}
