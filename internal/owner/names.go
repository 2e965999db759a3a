package owner

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// names has the terms by which an owner's keys may refer to one workload, each with its weight.
// A term is a word in lower case and in the singular.
type names map[string]int

// The weights of a term by its source. The owner's kind fits all its workloads, a label often does too,
// and the workload's own name tells the workload from the others.
const (
	fromKind = iota
	fromLabel
	fromName
)

// namesOf gives db-meta of the NebulaCluster db the terms nebula, cluster and meta, and those of its labels' values.
func namesOf(w object.Ref, has labels.Set, owner object.Ref) names {
	n := names{}
	n.add(fromKind, kindTerms(owner))
	for _, value := range labelValues(has, owner) {
		n.add(fromLabel, termsAndWhole(value))
	}
	withoutOwner := strings.Replace("-"+w.Name+"-", "-"+owner.Name+"-", "-", 1)
	n.add(fromName, termsAndWhole(withoutOwner))
	return n
}

// labelValues takes the owner's name out of a workload's labels: under the owner db, pool: db-hot gives hot.
func labelValues(has labels.Set, owner object.Ref) []string {
	var values []string
	for _, value := range has {
		if value != owner.Name {
			values = append(values, strings.TrimPrefix(value, owner.Name+"-"))
		}
	}
	return values
}

func (n names) add(weight int, terms []string) {
	for _, term := range terms {
		n[term] = max(n[term], weight)
	}
}

// lacking returns the terms that the workload does not have, or nil.
func (n names) lacking(terms []string) []string {
	return filter(terms, func(term string) bool {
		_, has := n[term]
		return !has
	})
}

// isMadeFromItem is true of the list item hot, and the workload db-hot or one with the label pool: hot.
func (m *matcher) isMadeFromItem(name string) bool {
	isInName := !slices.ContainsFunc(termsOf(name), func(term string) bool { return m.names[term] != fromName })
	return isInName || slices.Contains(labelValues(m.Workload.Labels(), m.Tree.Reference.Ref), name)
}

func (n names) weigh(terms []string) int {
	weight := 0
	for _, term := range terms {
		weight += n[term]
	}
	return weight
}

// allTerms returns the terms of the workload, its containers and its claim templates.
func (m *matcher) allTerms() sets.Set[string] {
	terms := sets.KeySet(m.names)
	for _, name := range slices.Concat(m.containerNames(), m.claimNames()) {
		terms.Insert(termsAndWhole(name)...)
	}
	return terms
}

func (t *Ties) containerNames() []string {
	var all []string
	for _, container := range t.Workload.Containers {
		all = append(all, container.Name)
	}
	return all
}

func (t *Ties) claimNames() []string {
	var all []string
	for _, claim := range t.Workload.Claims {
		all = append(all, claim.Name)
	}
	return all
}

func kindTerms(owner object.Ref) []string {
	return slices.Concat(termsAndWhole(owner.Kind), termsAndWhole(strings.TrimSuffix(owner.Kind, "Cluster")))
}

// productOf returns the terms of an owner's kind and API group, such as solr and cloud. They fit all its workloads.
func productOf(owner object.Ref) []string {
	group, _, _ := strings.Cut(owner.APIVersion, ".")
	return slices.Concat(kindTerms(owner), termsOf(group))
}

// hasOwnersName is true of db, db-0 and redis-db where the owner is the Redis db, and false of db-sentinel.
func (m *matcher) hasOwnersName() bool {
	of := m.Tree.Reference.Ref
	isWord := func(term string) bool { return strings.Trim(term, "0123456789") != "" }
	words := filter(termsOf(m.Workload.Ref.Name), isWord)
	return isSubset(words, slices.Concat(productOf(of), termsOf(of.Name), kubernetesTerms))
}

// bestNamed returns the name that has all the terms and the fewest others, or "" unless there is exactly one.
// For the term data, the claim template data beats cold-data.
func bestNamed(all, terms []string) string {
	fitting := filter(all, func(name string) bool { return isSubset(terms, termsAndWhole(name)) })
	fitting = lowest(fitting, func(name string) int { return len(wordsOf(name)) })
	if len(fitting) != 1 {
		return ""
	}
	return fitting[0]
}
