package chain

import (
	"regexp"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// maxDepth is far below any real field.
const maxDepth = 40

// ManifestDifferences lists the fields of a manifest's spec that the live object does not have as declared.
// What the manifest omits is no difference, and neither is a field that a manager holds whom rewrites accepts.
func ManifestDifferences(declared, live *object.Object, rewrites func(manager string) bool) []field.Path {
	paths := compare(declared.Get("spec"), live.Get("spec"), field.NewPath("spec"))
	return slices.DeleteFunc(paths, func(path field.Path) bool {
		return slices.ContainsFunc(live.Managed, func(entry *object.Entry) bool {
			return !entry.IsStatus() && rewrites(entry.Manager) && entry.Fields().Has(path)
		})
	})
}

func compare(declared, live *field.Node, path field.Path) []field.Path {
	var differences []field.Path
	switch {
	case len(path) > maxDepth:
	case declared.IsObject() && (live == nil || live.IsObject()):
		for name, value := range declared.Members {
			differences = append(differences, compare(value, live.Get(name), path.Below(name))...)
		}
	case declared.IsArray() && (live == nil || live.IsArray()):
		return compareLists(declared, live, path)
	case !isSame(declared, live, path):
		return []field.Path{path}
	}
	return differences
}

// compareLists lets webhooks and defaults add items, but to a list of plain values.
func compareLists(declared, live *field.Node, path field.Path) []field.Path {
	var differences []field.Path
	for _, item := range declared.Items {
		if !item.IsObject() {
			if field.Equal(declared, live) {
				return nil
			}
			return []field.Path{path}
		}
		name := item.Get("name").Text()
		switch {
		case name != "" && len(compare(item, live.Named(name), path)) == 0, hasItem(live, item, path):
		case name == "":
			return []field.Path{path}
		case live.Named(name) == nil:
			differences = append(differences, path.Item("name", name))
		case declared.Named(name) == item: // of two items with one name, the last counts
			differences = append(differences, compare(item, live.Named(name), path.Item("name", name))...)
		}
	}
	return differences
}

func hasItem(list, item *field.Node, path field.Path) bool {
	for _, candidate := range list.Items {
		if len(compare(item, candidate, path)) == 0 {
			return true
		}
	}
	return false
}

// isSame allows for what the API server does to a value: it drops or defaults an empty one, and respells a quantity.
func isSame(declared, live *field.Node, path field.Path) bool {
	text, key := declared.Text(), path.Name(len(path)-1)
	isQuantity := slices.ContainsFunc([]string{key, path.Name(len(path) - 2)}, quantityKey.MatchString)
	switch {
	case field.Equal(declared, live), isQuantity && field.SameAmount(declared, live):
		return true
	case live == nil:
		return text == "" || text == "0" || text == "false"
	case key == "image":
		return workload.MayBeRewritten(text, live.Text())
	}
	return text == "" && isDefaulted.MatchString(key) || text == "0" && isProbeSetting.MatchString(key)
}

var (
	quantityKey = regexp.MustCompile(`(?i)^(limits|requests|overhead|divisor|cpu|memory)$|size|storage`)
	// The server fills these in where a chart has left them empty.
	isDefaulted    = regexp.MustCompile(`(?i)policy$|^(type|protocol|scheme|schedulerName|volumeMode|apiVersion|terminationMessagePath)$`)
	isProbeSetting = regexp.MustCompile(`^(timeout|period)Seconds$|Threshold$`)
)
