package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// doubtPath says why no change to a workload ever lies at or below a path, or is "".
func doubtPath(path field.Path) string {
	doubt := doubtPathIn(&appsv1.StatefulSet{}, statefulSet, path)
	if doubt == "" || doubtPathIn(&appsv1.Deployment{}, "Deployment", path) == "" || doubtPathIn(&appsv1.DaemonSet{}, "DaemonSet", path) == "" {
		return ""
	}
	return doubt
}

func doubtPathIn(empty runtime.Object, kind WorkloadKind, path field.Path) string {
	empty.GetObjectKind().SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(string(kind)))
	published, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(empty)
	if err != nil {
		return "could not be checked: " + err.Error()
	}
	ref := published.TypeRef()
	for i, element := range path {
		atom, _ := published.Schema().Resolve(ref)
		var fault string
		ref, fault = step(atom, element)
		if fault != "" {
			return fmt.Sprintf("no %s has this path: %s %s", kind, cmp.Or(path[:i].String(), "the top"), fault)
		}
	}
	return ""
}

// step returns the type that a path element leads to, or why it leads nowhere.
func step(from schema.Atom, element fieldpath.PathElement) (to schema.TypeRef, fault string) {
	switch {
	case from.Scalar != nil:
		return to, "has no parts"
	case from.List != nil && from.List.ElementRelationship != schema.Associative, from.Map != nil && from.Map.ElementRelationship == schema.Atomic:
		return to, "changes only as a whole"
	case from.List != nil:
		return stepToItem(from.List, element)
	case element.FieldName == nil:
		return to, "is no list"
	case len(from.Fields) == 0:
		return from.Map.ElementType, ""
	}
	if member, found := from.FindField(*element.FieldName); found {
		return member.Type, ""
	}
	return to, "has no field " + *element.FieldName
}

func stepToItem(list *schema.List, element fieldpath.PathElement) (to schema.TypeRef, fault string) {
	var keys []string
	if element.Key != nil {
		for _, key := range *element.Key {
			keys = append(keys, key.Name)
		}
	}
	if element.FieldName != nil || !slices.Equal(keys, slices.Sorted(slices.Values(list.Keys))) {
		return to, "is a list whose items go by " + cmp.Or(strings.Join(list.Keys, " and "), "value")
	}
	if strings.Contains(element.String(), "*") {
		return to, "takes no wildcard"
	}
	return list.ElementType, ""
}
