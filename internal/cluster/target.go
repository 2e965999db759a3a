package cluster

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// Split reads an argument as kubectl does: NAME or KIND/NAME. The kind is "" for Kubernetes' own StatefulSet.
func Split(arg string) (kind, name string) {
	kind, name, found := strings.Cut(arg, "/")
	if !found {
		return "", arg
	}
	resource, group, _ := strings.Cut(strings.ToLower(kind), ".")
	if isSetResource(resource) && slices.Contains([]string{"", "apps", "v1.apps"}, group) {
		return "", name
	}
	return kind, name
}

func isSetResource(resource string) bool {
	return slices.Contains([]string{"sts", "statefulset", "statefulsets"}, resource)
}

// Resolve returns the object that an argument names, with no namespace yet.
func Resolve(mapper meta.RESTMapper, arg string) (object.Ref, error) {
	kind, name := Split(arg)
	if kind == "" {
		return object.Ref{Name: name}.AsSet(), nil
	}
	resource := schema.ParseGroupResource(strings.ToLower(kind))
	if isSetResource(resource.Resource) {
		return object.Ref{}, Unsupported("StatefulSet." + resource.Group)
	}
	found, err := mapper.KindFor(resource.WithVersion(""))
	switch {
	case err != nil:
		return object.Ref{}, fmt.Errorf("the kind %s: %w", kind, err)
	case found.Kind == "StatefulSet":
		return object.Ref{}, Unsupported(found.GroupKind().String())
	}
	return object.Ref{APIVersion: found.GroupVersion().String(), Kind: found.Kind, Name: name}, nil
}

// Unsupported is the error for a workload that is not Kubernetes' own StatefulSet.
func Unsupported(kind string) error {
	return fmt.Errorf("%s is not supported: this works on the StatefulSets of apps/v1, and on their owners", kind)
}

// Target returns the query for an argument: a set by its name, or an owner as KIND/NAME.
func Target(mapper meta.RESTMapper, query Query, arg string) (Query, error) {
	ref, err := Resolve(mapper, arg)
	switch {
	case err != nil:
		return query, err
	case ref.IsSet():
		query.Name = ref.Name
		return query, nil
	case ref.GroupKind().Group == "apps":
		return query, Unsupported(ref.Kind)
	}
	query.Owner, err = Place(mapper, ref, query.Namespace)
	query.Namespace = query.Owner.Namespace
	return query, err
}

// Place gives an object the namespace that it is in: its own, else the default one, or none if its kind has none.
func Place(mapper meta.RESTMapper, ref object.Ref, defaultNamespace string) (object.Ref, error) {
	mapping, err := mapper.RESTMapping(ref.GroupKind())
	switch {
	case err != nil:
		return ref, err
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		ref.Namespace = ""
	case ref.Namespace == "":
		ref.Namespace = defaultNamespace
	}
	return ref, nil
}
