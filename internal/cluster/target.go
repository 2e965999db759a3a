package cluster

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// Split reads an argument as kubectl does: NAME or KIND/NAME. A name alone is a StatefulSet's.
// It returns the kind of a workload, or else the other kind as it was written.
func Split(arg string) (kind *workload.Kind, other, name string) {
	written, name, found := strings.Cut(arg, "/")
	if !found {
		return workload.StatefulSet, "", arg
	}
	resource, group, _ := strings.Cut(strings.ToLower(written), ".")
	kind = kindCalled(resource)
	if kind != nil && slices.Contains([]string{"", kind.Group, kind.Version + "." + kind.Group}, group) {
		return kind, "", name
	}
	return nil, written, name
}

func kindCalled(resource string) *workload.Kind {
	for _, kind := range workload.Kinds {
		if resource == kind.Resource || resource == kind.Singular() || resource == kind.ShortName {
			return kind
		}
	}
	return nil
}

// Resolve returns the object that an argument names, with no namespace yet.
func Resolve(mapper meta.RESTMapper, arg string) (object.Ref, error) {
	ofWorkload, kind, name := Split(arg)
	if ofWorkload != nil {
		return ofWorkload.Ref(object.Ref{Name: name}), nil
	}
	resource := schema.ParseGroupResource(strings.ToLower(kind))
	found, err := mapper.KindFor(resource.WithVersion(""))
	switch {
	case err != nil:
		return object.Ref{}, fmt.Errorf("the kind %s: %w", kind, err)
	case found.Group == workload.StatefulSet.Group:
		const format = "%s is not supported: name the StatefulSet, the Deployment or the DaemonSet above it"
		return object.Ref{}, fmt.Errorf(format, found.GroupKind())
	}
	return object.Ref{APIVersion: found.GroupVersion().String(), Kind: found.Kind, Name: name}, nil
}

// Target returns the query for an argument: a workload or an owner.
func Target(mapper meta.RESTMapper, query Query, arg string) (Query, error) {
	ref, err := Resolve(mapper, arg)
	switch {
	case err != nil:
		return query, err
	case arg == "":
		return query, nil
	case workload.KindOf(ref) != nil:
		query.Kind, query.Name = workload.KindOf(ref), ref.Name
		return query, nil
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
