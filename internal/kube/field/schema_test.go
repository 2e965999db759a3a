package field

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/schema"
)

func TestMergeRulesMatchThePublishedSchema(t *testing.T) {
	set := &appsv1.StatefulSet{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"}}
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(set)
	require.NoError(t, err)

	var walk func(Path, schema.TypeRef)
	walk = func(path Path, ref schema.TypeRef) {
		atom, _ := typed.Schema().Resolve(ref)
		name := path.Name(len(path) - 1)
		switch {
		case atom.Scalar != nil, name == "status", name == "managedFields":
		case atom.List != nil:
			keys, keyed := listKeys(name)
			assert.Equal(t, atom.List.ElementRelationship == schema.Associative, keyed, "%s", path)
			if keyed {
				assert.Equal(t, slices.Sorted(slices.Values(atom.Keys)), keys, "%s", path)
				walk(path.Item("key", ""), atom.List.ElementType)
			}
		case atom.Map != nil:
			atomic := atom.Map.ElementRelationship == schema.Atomic
			assert.Equal(t, atomic, len(path) > 0 && isAtomic(path), "%s", path)
			if atomic {
				return
			}
			assert.Equal(t, len(atom.Fields) == 0, hasFreeKeys(name), "%s", path)
			for _, member := range atom.Fields {
				walk(append(slices.Clip(path), NewPath(member.Name)...), member.Type)
			}
		}
	}
	walk(nil, typed.TypeRef())
}
