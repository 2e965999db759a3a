//go:build recorded

package e2e

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/owner"
)

// realKind is the version of a real CRD that kubectl uses.
type realKind struct {
	resource schema.GroupVersionResource
	kind     string
	schema   *apiextensionsv1.JSONSchemaProps
}

func installRealCRDs(t *testing.T, own *site) map[string]realKind {
	kinds := map[string]realKind{}
	for _, file := range realFiles(t, "crds/*.json.gz") {
		created := own.system(t).admin(`gunzip -c "$1" | kubectl create -o json -f -`, file).succeeds()
		var crd apiextensionsv1.CustomResourceDefinition
		require.NoError(t, json.Unmarshal([]byte(created.Stdout), &crd))
		served := slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Served })
		preferred := slices.MaxFunc(served, func(a, b apiextensionsv1.CustomResourceDefinitionVersion) int {
			return version.CompareKubeAwareVersionStrings(a.Name, b.Name)
		})
		resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: preferred.Name, Resource: crd.Spec.Names.Plural}
		kinds[crd.Spec.Names.Kind+"."+crd.Spec.Group] = realKind{resource, crd.Spec.Names.Kind, preferred.Schema.OpenAPIV3Schema}
	}
	own.system(t).admin("kubectl wait --for=condition=Established crds --all").succeeds()
	return kinds
}

// has reports whether the schema has a path, or leaves the way to it open.
func has(props *apiextensionsv1.JSONSchemaProps, path owner.Path) (found, open bool) {
	switch {
	case len(path) == 0:
		return true, false
	case path[0].Key == "" && props.Items != nil:
		return has(props.Items.Schema, path[1:])
	}
	if member, declared := props.Properties[path[0].Key]; declared {
		return has(&member, path[1:])
	}
	return false, props.XPreserveUnknownFields != nil && *props.XPreserveUnknownFields
}

// filled returns a value with all that its schema requires.
func filled(props apiextensionsv1.JSONSchemaProps, given any) any {
	switch list, _ := given.([]any); {
	case props.Type == "object":
		members, _ := given.(map[string]any)
		result := map[string]any{}
		for _, name := range slices.Concat(props.Required, slices.Collect(maps.Keys(members))) {
			result[name] = filled(props.Properties[name], members[name])
		}
		return result
	case props.Type == "array":
		if list == nil {
			list = []any{nil}
		}
		for i := range list {
			list[i] = filled(*props.Items.Schema, list[i])
		}
		return list
	case given != nil:
		return given
	case len(props.Enum) > 0:
		return json.RawMessage(props.Enum[0].Raw)
	case props.Type == "integer":
		return max(1, int64(*cmp.Or(props.Minimum, new(0.0))))
	case props.Type == "boolean":
		return false
	}
	for _, text := range []string{"a", "1Gi", "repo1"} {
		if matches, _ := regexp.MatchString(props.Pattern, text); matches {
			return text
		}
	}
	return "1"
}

func TestRealCRDsHaveEveryPathAndTakeEveryPatch(t *testing.T) {
	own := siteToBreak(t, "")
	kinds := installRealCRDs(t, own)
	own.guard(t, "")
	settings, err := config.Load("")
	require.NoError(t, err)
	for _, known := range settings.Catalog.Profiles() {
		if known.RunsPods.IsTrue() {
			continue // it names no field
		}
		require.Contains(t, kinds, known.Owner)
		var paths []string
		for _, c := range known.Components {
			paths = append(paths, c.Replicas, c.ReplicasFallback, c.Image, c.ImageTag, c.ImageTagFallback, c.ImageVersion, c.ImageUnsets, c.Resources, c.Containers, c.Env, c.Other)
		}
		for _, pause := range known.Pause {
			paths = append(paths, pause.Field)
		}
		for _, path := range paths {
			found, open := has(kinds[known.Owner].schema, owner.ParsePath(path, ""))
			assert.True(t, found || open, "%s has no %s", known.Owner, path)
			if !found {
				t.Logf("%s leaves %s open", known.Owner, path)
			}
		}
	}

	var validated atomic.Int32
	t.Cleanup(func() { t.Logf("validated %d commands", validated.Load()) })
	for _, fixture := range operatorFixtures(t) {
		t.Run(fixture.Kind, func(t *testing.T) {
			t.Parallel()
			s, kind := own.space(t, "", ""), kinds[fixture.Kind]
			version := kind.resource.GroupVersion().String()
			content, err := json.Marshal(map[string]any{
				"apiVersion": version, "kind": kind.kind, "metadata": map[string]any{"name": "db"}, "spec": filled(kind.schema.Properties["spec"], fixture.Spec),
			})
			require.NoError(t, err)
			uid := s.admin(`kubectl create -o 'jsonpath={.metadata.uid}' -f - <<<"$1"`, string(content)).succeeds().Stdout
			denial := s.dev(fixture.edit(s, metav1.OwnerReference{APIVersion: version, Kind: kind.kind, Name: "db", UID: types.UID(uid), Controller: new(true)})).isDenied().Output()
			pause, resume := pauseCommands(denial)
			for _, command := range append(ownerPatches(denial), pause, resume) {
				// kubectl patch has no flag for strict checking. The same check runs by default, and warns.
				if command != "" {
					s.admin(command + " --warnings-as-errors").isSilent()
					validated.Add(1)
				}
			}
		})
	}
}
