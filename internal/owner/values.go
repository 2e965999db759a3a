package owner

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
)

// first returns the first of the owner's fields that has a value, and that value.
func (r reading) first(paths ...Path) (Path, *field.Node) {
	for _, path := range paths {
		if value := r.At(path); value != nil {
			return path, value
		}
	}
	return nil, nil
}

func amountAt(from Path, amount *field.Node) *wanted {
	if amount == nil {
		return nil
	}
	return &wanted{Value: amount, Fields: []Path{from}, Is: func(value *field.Node) bool { return field.SameAmount(value, amount) }}
}

func askCount(r reading, _ field.Path) *wanted { return amountAt(r.first(r.Path, r.Fallback)) }

func askSize(r reading, _ field.Path) *wanted { return amountAt(r.first(r.Path)) }

// quantityKeys lists the limits and requests of a block, but for a volume's storage.
func quantityKeys(block *field.Node) [][2]string {
	var keys [][2]string
	for _, side := range []string{"limits", "requests"} {
		for name := range block.Get(side).Members {
			if name != "storage" {
				keys = append(keys, [2]string{side, name})
			}
		}
	}
	return keys
}

func quantityParts(r reading) []field.Path {
	keys := quantityKeys(r.At(r.Path))
	for _, key := range quantityKeys(r.At(r.Fallback)) {
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	paths := make([]field.Path, len(keys))
	for i, key := range keys {
		paths[i] = r.setting.Below(key[:]...)
	}
	return paths
}

func askQuantity(r reading, path field.Path) *wanted {
	if len(path) != len(r.setting)+2 {
		return nil
	}
	for _, block := range []Path{r.Path, r.Fallback} {
		if amount := r.At(block).Get(path.Name(len(path)-2), path.Name(len(path)-1)); amount != nil {
			return amountAt(block, amount)
		}
	}
	return nil
}

func envParts(r reading) []field.Path {
	var paths []field.Path
	for _, entry := range r.At(r.Path).Items {
		paths = append(paths, r.setting.Item("name", entry.Get("name").Text()))
	}
	return paths
}

// askEnv knows an entry's value by its digest, and only if it is a plain one.
func askEnv(r reading, path field.Path) *wanted {
	entry := r.At(r.Path).Named(path.ItemName(len(r.setting)))
	if entry == nil {
		return nil
	}
	plain := entry.Get("digest").Text()
	isValue := func(value *field.Node) bool { return plain != "" && digest(value) == plain }
	asked := &wanted{Fields: []Path{r.Path}}
	switch member := path.Name(len(r.setting) + 1); {
	case member == "":
		asked.Is, asked.byPresence = func(item *field.Node) bool { return isValue(item.Get("value")) }, true
	case member == "name":
		asked.Is = func(value *field.Node) bool { return value != nil }
	case member == "value" && plain != "":
		asked.Is = isValue
	default:
		return nil
	}
	return asked
}

// askLabels lays the owner's labels over those that the operator adds.
func askLabels(r reading, path field.Path) *wanted {
	given, _ := r.given(path)
	all := maps.Collect(given.Members)
	maps.Insert(all, r.At(r.Path).Members)
	encoded, _ := json.Marshal(all) // all of it came from JSON
	labels := field.NewNode(encoded)
	return &wanted{Value: labels, Fields: []Path{r.Path}, Is: func(value *field.Node) bool { return field.Equal(value, labels) }}
}

// askImage completes what the owner leaves open from the image that the operator gave this very container.
func askImage(r reading, path field.Path) *wanted {
	value, _ := r.given(path)
	asked, given := image.Parse(r.At(r.Path).Text()), image.Parse(value.Text())
	tagField, tag := r.first(r.Tag, r.Fallback)
	fields := []Path{r.Path}
	switch {
	case asked.IsPinned():
	case asked.Repository == "" && tag != nil && given.Tag != "":
		asked, fields = image.Name{Repository: given.Repository, Tag: image.Respell(tag.Text(), given.Tag)}, []Path{tagField}
	case asked.Repository == "", tag == nil && given.IsPinned():
		return nil
	case tag != nil:
		asked.Tag, fields = tag.Text(), append(fields, tagField)
		if r.Basis != Profiled && tagField.lastKey() == "version" {
			asked.Tag = image.Respell(asked.Tag, given.Tag)
		}
	}
	if given.Mirrors(asked) {
		asked.Repository = given.Repository
	}
	if asked.Digest == "" && asked.Tag == given.Tag && asked.SameRepository(given) {
		asked.Digest = given.Digest
	}
	return &wanted{Value: field.String(asked.String()), Fields: fields, Is: func(value *field.Node) bool { return image.Parse(value.Text()).Equal(asked) }}
}
