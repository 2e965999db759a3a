package owner

import (
	"slices"

	"github.com/stsguard/stsguard/internal/workload"
)

// Lost returns a count of the owner that calls for a workload and has none, or nil. A count
// calls for one if the profile names it, or if the same count in another item of its list has one.
// It may have one of a kind that was not read.
func (t *Tree) Lost(unread []*workload.Kind) Path {
	var called []*Field
	for _, component := range t.Reference.Profile.Components {
		if !slices.ContainsFunc(unread, func(kind *workload.Kind) bool { return component.IsFor(kind.Name) }) {
			called = append(called, t.Owner.inEveryItem(ParsePath(component.Replicas, ""))...)
		}
	}

	hasWorkload, isListed := map[*Field]bool{}, map[string]bool{}
	hasProfile := called != nil
	for _, b := range t.Workloads {
		count := b.Location(replicas).Path
		if count == nil && !hasProfile && b.Workload.Kind == workload.StatefulSet {
			return nil // any count may be that set's
		}
		hasWorkload[t.Owner.At(count)] = true
		if list := count.withoutItems(); count.InList() && !isListed[list.String()] {
			isListed[list.String()] = true
			called = append(called, t.Owner.inEveryItem(list)...)
		}
	}

	// Where parts can be switched on, one that is not has no workload.
	hasSwitches := slices.ContainsFunc(called, func(count *Field) bool { return count.parent.enabled != noSwitch })
	for _, count := range called {
		isWanted := count.value != "" && count.value != "0" && (!hasSwitches || count.parent.enabled == switchedOn)
		if isWanted && !hasWorkload[count] {
			return count.Path()
		}
	}
	return nil
}

// inEveryItem returns the field at a path, once for each item of the lists that the path goes through.
func (o Owner) inEveryItem(path Path) []*Field {
	if len(path) == 0 || o.spec == nil {
		return nil
	}
	found := []*Field{o.spec}
	for _, step := range path[1:] {
		var next []*Field
		for _, f := range found {
			if step.Key == "" && f.isList() {
				next = append(next, f.children...)
			} else if member := f.member(step.Key); step.Key != "" && member != nil {
				next = append(next, member)
			}
		}
		found = next
	}
	return found
}

// withoutItems leaves open which item of each list is meant.
func (p Path) withoutItems() Path {
	p = slices.Clone(p)
	for i, step := range p {
		if step.Key == "" {
			p[i] = Step{Index: -1}
		}
	}
	return p
}
