package owner

import (
	"slices"

	"github.com/stsguard/stsguard/internal/workload"
)

// Lost returns the path of a count that calls for a workload and has none, or nil. A count calls for one if the profile
// names the count, or if another item of its list has a workload: pools[name="cold"].size beside db-hot.
// The profile's counts for workloads of an unread kind are left out.
func (t *Tree) Lost(unread []*workload.Kind) Path {
	var expected []expectedCount
	for _, c := range t.Reference.Profile.Components {
		if !slices.ContainsFunc(unread, func(kind *workload.Kind) bool { return c.IsFor(kind.Name) }) {
			fallback := t.Owner.At(ParsePath(c.ReplicasFallback, ""))
			expected = append(expected, t.Owner.countsAt(ParsePath(c.Replicas, ""), fallback)...)
		}
	}

	hasWorkload, isListRead := map[string]bool{}, map[string]bool{}
	hasProfile := expected != nil
	for _, ties := range t.Workloads {
		count := ties.Location(replicas).Path
		if count == nil && !hasProfile && ties.Workload.Kind.HasOrdinals {
			return nil // any count may be that StatefulSet's
		}
		hasWorkload[count.String()] = true
		if list := count.withoutItems().String(); count.InList() && !isListRead[list] {
			isListRead[list] = true
			expected = append(expected, t.Owner.countsAt(count, nil)...)
		}
	}

	// Where some parts have the key enabled, only a part with enabled: true has a workload.
	if slices.ContainsFunc(expected, func(count expectedCount) bool { return count.part.enabled != noSwitch }) {
		expected = filter(expected, func(count expectedCount) bool { return count.part.enabled == switchedOn })
	}
	for _, count := range expected {
		if !hasWorkload[count.path.String()] {
			return count.path
		}
	}
	return nil
}

// expectedCount is a count that asks for pods, and the object that it lies in.
type expectedCount struct {
	part *Field
	path Path
}

// countsAt returns the counts at a path that ask for pods, in every item of the lists on the way.
// A part without its count leaves the number to the operator. A whole spec without its count may ask for nothing.
func (o Owner) countsAt(path Path, fallback *Field) []expectedCount {
	if len(path) < 2 {
		return nil
	}
	var counts []expectedCount
	key := path[len(path)-1].Key
	for _, part := range o.spec.inEveryItem(path[1 : len(path)-1]) {
		value := firstWithValue(part.member(key), fallback).Value()
		isBareSpec := value == "" && part == o.spec
		if value != "0" && !isBareSpec {
			counts = append(counts, expectedCount{part, part.Path().Below(key)})
		}
	}
	return counts
}

// inEveryItem returns the field at a path below this field, once for each item of the lists on the way.
func (f *Field) inEveryItem(path Path) []*Field {
	switch {
	case f == nil:
		return nil
	case len(path) == 0:
		return []*Field{f}
	case path[0].Key != "":
		return f.member(path[0].Key).inEveryItem(path[1:])
	}
	var found []*Field
	for _, item := range filter(f.children, (*Field).isItem) {
		found = append(found, item.inEveryItem(path[1:])...)
	}
	return found
}

// withoutItems turns spec.pools[name="hot"].size into spec.pools[].size.
func (p Path) withoutItems() Path {
	p = slices.Clone(p)
	for i, step := range p {
		if step.Key == "" {
			p[i] = Step{Index: -1}
		}
	}
	return p
}

// HasUntiedCount reports whether the owner has replicas that are tied to no workload. The workload may be yet to come.
func (t *Tree) HasUntiedCount() bool { return t.hasUntied((*Field).isReplicas) }

// hasUntied reports whether a count above zero fits, and is tied to no workload.
func (t *Tree) hasUntied(fits func(*Field) bool) bool {
	isTied := map[*Field]bool{}
	for _, ties := range t.Workloads {
		location := ties.Location(replicas)
		for _, path := range append([]Path{location.Path, location.Fallback}, location.Candidates...) {
			isTied[t.Owner.At(path)] = true
		}
	}
	return t.Owner.spec.contains(func(f *Field) bool { return fits(f) && f.value != "0" && !isTied[f] })
}
