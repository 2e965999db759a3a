package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

const maxBytes = 16 << 20

// Manifest is what a file holds of use.
type Manifest struct {
	Workloads, CustomResources []*object.Object
	// Around has the other objects that bear on a chain, by kind.
	Around map[string][]*object.Object
	// OtherKinds lists, each once, the kinds that are no workload or custom resource.
	OtherKinds []string
	// Empty is true of a file with nothing but space and comments.
	Empty bool
}

var (
	dependentKinds = []string{"ConfigMap", "Service", "PodDisruptionBudget", "CronJob"}
	aroundKinds    = append([]string{
		"Pod", "Node", "Secret", "ReplicationController", "ControllerRevision", "ReplicaSet", "Event",
		"PersistentVolumeClaim", "StorageClass", "HorizontalPodAutoscaler", rolloutcheck.Kind,
	}, dependentKinds...)
)

// Merge adds the objects of another file.
func (c *Manifest) Merge(other Manifest) {
	c.Workloads = append(c.Workloads, other.Workloads...)
	c.CustomResources = append(c.CustomResources, other.CustomResources...)
	c.OtherKinds = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.OtherKinds, other.OtherKinds))))
	c.Empty = c.Empty && other.Empty
	if c.Around == nil {
		c.Around = map[string][]*object.Object{}
	}
	for kind, objects := range other.Around {
		c.Around[kind] = append(c.Around[kind], objects...)
	}
}

// ReadManifest reads YAML or JSON: one object, a List, or several documents. An error
// never quotes the file's values, which may be secret.
func ReadManifest(r io.Reader) (Manifest, error) {
	contents := Manifest{Around: map[string][]*object.Object{}}
	data, err := text.ReadFile(r, maxBytes)
	if err != nil {
		return contents, err
	}
	documents, err := split(data)
	if err != nil {
		return contents, err
	}
	contents.Empty = !slices.ContainsFunc(documents, func(doc document) bool { return field.NewNode(doc.json) != nil })
	for _, doc := range documents {
		if err := contents.add(field.NewNode(doc.json), doc.impliedKind, 0); err != nil {
			return contents, fmt.Errorf("line %d: %w", doc.line, err)
		}
	}
	if endsInsideMetadata(data) {
		return contents, fmt.Errorf("line %d: %w", text.LineAt(data, len(data)), errEndsInMetadata)
	}
	return contents, nil
}

// add takes in one value. The items of a typed list have no kind of their own.
func (c *Manifest) add(value *field.Node, impliedKind string, depth int) error {
	kind := cmp.Or(value.Get("kind").Text(), impliedKind)
	items, ref := value, object.Ref{APIVersion: value.Get("apiVersion").Text(), Kind: kind}
	itemKind, isList := strings.CutSuffix(kind, "List")
	if isList {
		items, impliedKind = value.Get("items"), itemKind
	}
	switch {
	case items.IsArray() && depth < 3:
		for _, item := range items.Items {
			// On its own, an item has its own limit of values, and what is opened of it can be freed.
			if err := c.add(field.NewNode(item.Raw()), impliedKind, depth+1); err != nil {
				return err
			}
		}
	case workload.KindOf(ref) != nil:
		live, err := readWorkload(value)
		if err != nil {
			return fmt.Errorf("%s %s: %w", kind, finding.Name(value.Get("metadata", "name").Text()), err)
		}
		live.Ref = workload.KindOf(ref).Ref(live.Ref)
		c.Workloads = append(c.Workloads, live.Scratch())
	case !isList && isStump(value, kind):
		return errStump
	case !isList && ref.GroupKind().Group == "apps" && !slices.Contains(aroundKinds, kind):
		return errors.New("the API group apps has no such kind; it has StatefulSet, Deployment and DaemonSet")
	case ref.IsCustom() && !rolloutcheck.Is(ref):
		c.CustomResources = appendReadable(c.CustomResources, value)
	case kind != "":
		if slices.Contains(aroundKinds, kind) {
			c.Around[kind] = appendReadable(c.Around[kind], value)
		}
		if !slices.Contains(c.OtherKinds, kind) {
			c.OtherKinds = append(c.OtherKinds, kind)
		}
	}
	return value.Err()
}

func appendReadable(objects []*object.Object, value *field.Node) []*object.Object {
	if parsed, err := object.From(value); err == nil {
		return append(objects, parsed.Scratch())
	}
	return objects
}

// readWorkload refuses what would otherwise be misread as a default.
func readWorkload(value *field.Node) (*object.Object, error) {
	live, err := object.From(value)
	if err != nil {
		return nil, err
	}
	if live.Ref.Name == "" || !live.Get("spec", "template").IsObject() {
		return nil, errors.New("no metadata.name or no spec.template, so the file may be cut off")
	}
	for _, path := range []field.Path{
		field.NewPath("spec", "replicas"), field.NewPath("spec", "ordinals", "start"),
		field.NewPath("spec", "updateStrategy", "rollingUpdate", "partition"),
		field.NewPath("status", "replicas"), field.NewPath("status", "updatedReplicas"),
	} {
		if value := live.At(path); value != nil && value.Int(-1) < 0 {
			return nil, fmt.Errorf("%s is not a whole number", path)
		}
	}
	for _, entry := range live.Managed {
		entry.Fields()
	}
	return live, live.Err()
}
