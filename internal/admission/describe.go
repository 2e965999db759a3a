package admission

import (
	"fmt"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
)

// describe prints a change, with its values where those cannot be secret.
func describe(change field.Change) string {
	path := finding.Path(change.Path)
	before, shown := finding.Value(change.Path, change.Old)
	after, _ := finding.Value(change.Path, change.New)
	switch {
	case respells(change):
		return fmt.Sprintf("%s: %s -> %s (same amount, but the new spelling is a new revision of every pod)", path, before, after)
	case shown:
		return fmt.Sprintf("%s: %s -> %s", path, before, after)
	case change.Removed():
		return path + " (removed)"
	case change.Added():
		return path + " (added)"
	}
	return path
}

// respells reports whether a change writes the same quantity in another way.
func respells(change field.Change) bool {
	return finding.IsQuantity(change.Path) && field.SameAmount(change.Old.Text(), change.New.Text())
}
