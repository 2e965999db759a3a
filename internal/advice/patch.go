package advice

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// patch collects new values for an owner's fields. A value inside a list item needs a JSON patch,
// as a merge patch would replace the whole list.
type patch struct {
	merge mergePatch
	// tests and changes make up the JSON patch. The tests fail it if a list has been reordered in the meantime.
	tests, changes []operation
}

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// add takes all of the assignments or none, and reports whether it took any.
func (p *patch) add(of owner.Owner, values []assignment) bool {
	if values == nil || slices.ContainsFunc(values, assignment.lacksListItem) {
		return false
	}
	for _, v := range values {
		if v.path.InList() {
			p.addInList(of, v)
		} else {
			p.merge = p.merge.set(v.path, v.value)
		}
	}
	return true
}

func (p *patch) addInList(of owner.Owner, v assignment) {
	for i, step := range v.path {
		test := operation{"test", pointer(v.path[:i+1].Below(step.By)), step.Name}
		if step.By != "" && !slices.Contains(p.tests, test) {
			p.tests = append(p.tests, test)
		}
	}
	// The parent of an "add" must exist. For pools[0].resources.limits.cpu in a pool that has no limits,
	// the patch adds pools[0].resources.limits with the value {cpu: ...}.
	end := len(v.path)
	for end > 1 && of.At(v.path[:end-1]) == nil {
		end--
	}
	place := pointer(v.path[:end])
	earlier := slices.IndexFunc(p.changes, func(o operation) bool { return o.Path == place })
	switch {
	case v.value == nil && of.At(v.path) != nil:
		p.changes = append(p.changes, operation{Op: "remove", Path: place})
	case v.value == nil:
	case end == len(v.path):
		p.changes = append(p.changes, operation{"add", place, v.value})
	case earlier >= 0:
		p.changes[earlier].Value.(mergePatch).set(v.path[end:], v.value)
	default:
		p.changes = append(p.changes, operation{"add", place, mergePatch{}.set(v.path[end:], v.value)})
	}
}

// pointer spells a path as a JSON pointer, such as /spec/pools/0/size.
func pointer(path owner.Path) string {
	escaper := strings.NewReplacer("~", "~0", "/", "~1")
	var spelt strings.Builder
	for _, step := range path {
		spelt.WriteString("/" + cmp.Or(escaper.Replace(step.Key), strconv.Itoa(step.Index)))
	}
	return spelt.String()
}

func (p *patch) commands(of object.Ref) []string {
	var commands []string
	if p.merge != nil {
		commands = append(commands, patchCommand(of, "merge", p.merge))
	}
	if p.changes != nil {
		commands = append(commands, patchCommand(of, "json", slices.Concat(p.tests, p.changes)))
	}
	return commands
}

type mergePatch map[string]any

// set returns the patch with the value in it. The patch may be nil.
func (p mergePatch) set(path owner.Path, value *field.Node) mergePatch {
	if p == nil {
		p = mergePatch{}
	}
	if key := path[0].Key; len(path) == 1 {
		p[key] = value
	} else {
		child, _ := p[key].(mergePatch)
		p[key] = child.set(path[1:], value)
	}
	return p
}
