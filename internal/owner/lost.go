package owner

import (
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// Lost returns a count of the owner that calls for a set and has none, or nil. A count calls for
// one if the profile names it, or if the same count in another item of its list has one.
func (f *Family) Lost() Path {
	opened := f.Snapshot.open()
	var called []Path
	for _, component := range f.Owner.Profile.Components {
		called = append(called, opened.inEveryItem(ParsePath(component.Replicas, ""))...)
	}
	if called == nil && slices.ContainsFunc(f.Sets, func(member Member) bool { return member.Count == nil }) {
		return nil // any count may be that set's
	}
	listed := map[string]bool{}
	for _, member := range f.Sets {
		if list := member.Count.withoutItems(); member.Count.InList() && !listed[list.String()] {
			listed[list.String()] = true
			called = append(called, opened.inEveryItem(list)...)
		}
	}

	// Where parts can be switched on, one that is not has no set.
	enabled := func(count Path) *field.Node { return opened.At(count[:len(count)-1].Below("enabled")) }
	hasSwitches := slices.ContainsFunc(called, func(count Path) bool { return enabled(count) != nil })
	for _, count := range called {
		hasSet := slices.ContainsFunc(f.Sets, func(member Member) bool { return slices.Equal(member.Count, count) })
		if !hasSet && opened.At(count).Int(0) > 0 && (!hasSwitches || enabled(count).Text() == "true") {
			return count
		}
	}
	return nil
}

// AsksForNoPods reports whether the owner is stopped, or has counts that are all zero.
func (s Snapshot) AsksForNoPods() bool {
	opened := s.open()
	counts := opened.candidates()[Count]
	return s.Stopped || counts != nil && !slices.ContainsFunc(counts, func(c candidate) bool { return opened.At(c.path).Int(0) > 0 })
}

// inEveryItem returns the path once for each item of the lists that it goes through.
func (s *spec) inEveryItem(path Path) []Path {
	open := slices.IndexFunc(path, func(step Step) bool { return step.Key == "" && step.Index < 0 })
	switch {
	case path == nil:
		return nil
	case open < 0:
		return []Path{path}
	}
	var paths []Path
	for index, item := range s.At(path[:open]).Items {
		paths = append(paths, s.inEveryItem(slices.Concat(path[:open], Path{itemStep(index, item)}, path[open+1:]))...)
	}
	return paths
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
