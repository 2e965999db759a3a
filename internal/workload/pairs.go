package workload

import (
	"strings"
	"unique"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// pairs is a small map, such as labels, with each entry as name=value on a line. The guard keeps 10,000 workloads in
// memory, and with slices in place of pairs and intern they take half as much again.
type pairs string

func (p pairs) all(yield func(name, value string) bool) {
	for line := range strings.Lines(string(p)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		if !yield(name, value) {
			return
		}
	}
}

// pairsIn reads an object's members, and puts a prefix before each name.
func pairsIn(members *field.Node, prefix string) pairs {
	var lines strings.Builder
	lines.Grow(len(members.Raw()) + members.Len()*len(prefix))
	for name, value := range members.Members {
		lines.WriteString(prefix + name + "=" + value.Text() + "\n")
	}
	return pairs(lines.String())
}

// intern keeps one copy of a string that thousands of workloads repeat.
func intern[Text ~string](text Text) Text { return unique.Make(text).Value() }
