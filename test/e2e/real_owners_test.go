//go:build recorded

package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/test/harness"
)

// realFields is where each real owner keeps the replicas, image and resources of a set's first container.
var realFields = map[string][3]string{
	"nebula-graphd":        {"graphd/replicas", "graphd/image graphd/version", "graphd/resources"},
	"nebula-metad":         {"metad/replicas", "metad/image metad/version", "metad/resources"},
	"nebula-storaged":      {"storaged/replicas", "storaged/image storaged/version", "storaged/resources"},
	"emqx-core-749fcf7647": {"coreTemplate/spec/replicas", "image", "coreTemplate/spec/resources"},
	"emqx-core-79647d75fb": {"coreTemplate/spec/replicas", "image", "coreTemplate/spec/resources"},
	"mq-server":            {"replicas", "image", "resources"},
	"acid-minimal-cluster": {"numberOfInstances", "dockerImage", "resources"},
}

func TestRealOwnersGetRightPatchesWithoutAProfile(t *testing.T) {
	t.Parallel()
	var right, settings int
	for _, file := range realFiles(t, "live/*.yaml") {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		var owners struct{ Items []unstructured.Unstructured }
		var sets struct{ Items []json.RawMessage }
		require.NoError(t, errors.Join(yaml.Unmarshal(content, &owners), yaml.Unmarshal(content, &sets)))
		s, name := shared.space(t, "", ""), owners.Items[0].GetName()
		of, err := s.CreateOwner(harness.KindOf(derivedKind), s.name, name, owners.Items[0].Object["spec"].(map[string]any))
		require.NoError(t, err)
		before := s.admin("kubectl get depot $1 -o json", name).succeeds().Stdout

		for _, raw := range sets.Items[1:] {
			var set appsv1.StatefulSet
			require.NoError(t, json.Unmarshal(raw, &set))
			delete(set.Labels, "application") // by which a profile would know it
			set.ObjectMeta = metav1.ObjectMeta{Name: set.Name, Labels: set.Labels, OwnerReferences: []metav1.OwnerReference{of}}
			_, err := s.sets(s.operator).Create(t.Context(), &set, metav1.CreateOptions{})
			require.NoError(t, err)

			changed := func(edit string) string {
				patch := harness.CommandIn(s.dev(edit, set.Name).isDenied().Output(), "kubectl patch")
				if patch == "false" {
					return ""
				}
				difference := admission.PatchResponseFromRaw([]byte(before), []byte(s.admin(patch+" --dry-run=server -o json").succeeds().Stdout))
				require.True(t, difference.Allowed, difference.Result)
				var paths []string
				for _, operation := range difference.Patches {
					if path, inSpec := strings.CutPrefix(operation.Path, "/spec/"); inSpec {
						paths = append(paths, strings.TrimSuffix(path, "/limits/cpu"))
					}
				}
				return strings.Join(slices.Sorted(slices.Values(paths)), " ")
			}
			pod := set.Spec.Template.Spec
			for i, container := range slices.Concat(pod.Containers, pod.InitContainers) {
				for setting, edit := range []string{
					"kubectl scale statefulset $1 --replicas=9",
					"kubectl set image statefulset $1 " + container.Name + "=other/image:9",
					"kubectl set resources statefulset $1 --limits=cpu=9 -c " + container.Name,
				} {
					if i > 0 && (setting == 0 || setting == 2 && i >= len(pod.Containers)) {
						continue
					}
					switch fields := changed(edit); {
					case i > 0:
						require.Empty(t, fields, "%s of %s has no setting in the owner", container.Name, set.Name)
					case fields != "":
						require.Equal(t, realFields[set.Name][setting], fields, set.Name)
						right++
					}
				}
			}
			settings += 3
		}
	}
	t.Logf("%d of %d settings got a patch, and none a wrong one", right, settings)
	require.GreaterOrEqual(t, float64(right), 0.85*float64(settings))
}
