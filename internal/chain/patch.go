package chain

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// strategicPatch is a patch of a set. Its lists are []strategicPatch, with the items' keys in them.
type strategicPatch map[string]any

func (p strategicPatch) set(path field.Path, value *field.Node) {
	name := path.Name(0)
	switch {
	case len(path) == 1:
		p[name] = value
	case path[1].Key == nil:
		child, _ := p[name].(strategicPatch)
		if child == nil {
			child = strategicPatch{}
		}
		p[name] = child
		child.set(path[1:], value)
	default:
		item := p.item(name, path[1])
		if len(path) > 2 {
			item.set(path[2:], value)
			return
		}
		for key, member := range value.Members {
			item[key] = member
		}
		if value == nil {
			item["$patch"] = "delete"
		}
	}
}

func (p strategicPatch) item(list string, element fieldpath.PathElement) strategicPatch {
	keys := strategicPatch{}
	for _, key := range *element.Key {
		keys[key.Name] = key.Value.Unstructured()
	}
	items, _ := p[list].([]strategicPatch)
	for _, item := range items {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(keys)), func(key string) bool { return item[key] != keys[key] }) {
			return item
		}
	}
	p[list] = append(items, keys)
	return keys
}
