package owner

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// wordsOf splits camelCase and dashed names.
func wordsOf(name string) []string { return slices.Collect(wordsIn(name)) }

func wordsIn(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for end := 0; end <= len(name); end++ {
			separates := end == len(name) || !unicode.IsLetter(rune(name[end])) && !unicode.IsDigit(rune(name[end]))
			if !separates && !startsWord(name, end) {
				continue
			}
			if end > start && !yield(strings.ToLower(name[start:end])) {
				return
			}
			start = end
			if separates {
				start++
			}
		}
	}
}

// wordsAndWhole adds the name itself, for an owner that has it as one word.
func wordsAndWhole(name string) []string { return append(wordsOf(name), strings.ToLower(name)) }

// keyWords returns the words of all the path's keys.
func (p Path) keyWords() []string {
	var words []string
	for _, step := range p {
		words = slices.AppendSeq(words, wordsIn(step.Key))
	}
	return words
}

func (p Path) stepWords() [][]string {
	words := make([][]string, len(p))
	for i, step := range p {
		words[i] = wordsOf(cmp.Or(step.Key, step.Name))
	}
	return words
}

// startsWord is true of the S and the V in mySQLVersion.
func startsWord(name string, at int) bool {
	if !isUpper(name[at]) {
		return false
	}
	lowerFollows := at+1 < len(name) && unicode.IsLower(rune(name[at+1]))
	return at == 0 || !isUpper(name[at-1]) || lowerFollows
}

func isUpper(b byte) bool { return 'A' <= b && b <= 'Z' }

// structural words say how an owner is laid out, and nothing of what a field is for.
var structural = strings.Fields(`spec specs template pod pods container containers resources resource requirements image images
	config configuration settings kubernetes k8s stateful set sets statefulset workload override overrides
	cluster node nodes common global general default defaults main custom kube options`)

// names is the words by which a set, or one of its containers, is known, each with a weight.
type names map[string]int

// The weights. A label often names the whole product, where the set's own name tells its components apart.
const (
	ofKind = iota
	ofLabel
	ofSet
	// decisive outweighs any number of the others.
	decisive = 100
)

func (n names) add(weight int, name string) {
	for _, word := range wordsAndWhole(name) {
		if earlier, known := n[word]; !known || earlier < weight {
			n[word] = weight
		}
	}
}

func namesOf(set *object.Object, owner object.Ref) names {
	n := names{}
	n.add(ofKind, owner.Kind)
	for _, value := range set.Labels() {
		if value != owner.Name {
			n.add(ofLabel, strings.TrimPrefix(value, owner.Name+"-"))
		}
	}
	n.add(ofSet, strings.Replace("-"+set.Ref.Name+"-", "-"+owner.Name+"-", "-", 1))
	return n
}

// with adds the name of a container or a claim. Where that is not the set's main one, the words that it alone has outweigh all others.
func (n names) with(part string, isMain bool) names {
	all := maps.Clone(n)
	for _, word := range wordsAndWhole(part) {
		if _, known := n[word]; isMain {
			all.add(ofSet, word)
		} else if !known {
			all[word] = decisive
		}
	}
	return all
}

// score weighs how well a candidate's path names the set. It is false if any word
// there is not accounted for: the field may then be about something else.
func (n names) score(c candidate) (total int, fits bool) {
	for i, step := range c.path {
		words := c.stepWords[i]
		switch {
		case i+1 < len(c.path) && c.path[i+1].Name != "":
			continue // the item's name says what the list's key would
		case n[strings.ToLower(step.Key)] > 0:
			words = []string{strings.ToLower(step.Key)}
		}
		for _, word := range words {
			weight, known := n[word]
			switch {
			case step.Key != "" && slices.Contains(structural, word): // but an item's name is the user's choice, so even "default" must be the set's
			case i == len(c.path)-1 && (slices.Contains(c.kind.marks, word) || slices.Contains(c.kind.fillers, word)):
			case known:
				total += weight
			case step.Key == "" || !slices.Contains(c.kind.layout, word):
				return 0, false
			}
		}
	}
	return total, true
}
