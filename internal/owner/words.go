package owner

import (
	"slices"
	"strings"
	"unicode"
)

// The last word of a key gives the type of its field, as in numberOfInstances or dockerImage.
var (
	countWords   = strings.Fields("replicas replica count size instances members nodes servers")
	imageWords   = strings.Fields("image repository repo")
	versionWords = strings.Fields("version tag")
	sizeWords    = strings.Fields("storage size capacity")
	envWords     = strings.Fields("env envs environment")
)

// typeWords say what type a field has, and not whom it is about. So numberOfInstances names no workload.
var typeWords = map[fieldType][]string{
	countField:   slices.Concat(countWords, strings.Fields("number num of instance node cluster")),
	imageField:   slices.Concat(imageWords, strings.Fields("base docker name registry")),
	versionField: versionWords,
	sizeField:    slices.Concat(sizeWords, storageWords),
	envField:     slices.Concat(envWords, strings.Fields("var vars variables extra additional")),
}

// kubernetesTerms are Kubernetes' own names for a workload and its pieces. So podTemplate names no workload.
var kubernetesTerms = termsOf(`kubernetes stateful daemon set statefulset daemonset deployment
	spec template pod container image resource requirement limit request`)

// storageWords lead to the size of a volume, and to no other setting.
var storageWords = strings.Fields(`storage disk volume volumes persistence persistent pvc claim claims
	data database request`)

// claimWords mark a volume claim, or a template for one.
var claimWords = strings.Fields("claim pvc")

// jobWords mark the parts of an owner that run now and then, often with the database's own image.
var jobWords = strings.Fields("backup restore job init bootstrap upgrade migration")

// wordsOf splits a name into words in lower case: mySQLVersion and my-sql-version both give my, sql and version.
func wordsOf(name string) []string {
	var words []string
	start := 0
	for end := 0; end <= len(name); end++ {
		separates := end == len(name) || isSeparator(rune(name[end]))
		if !separates && !startsWord(name, end) {
			continue
		}
		if end > start {
			words = append(words, strings.ToLower(name[start:end]))
		}
		start = end
		if separates {
			start++
		}
	}
	return words
}

// startsWord is true of the S and the V in mySQLVersion.
func startsWord(name string, at int) bool {
	if !unicode.IsUpper(rune(name[at])) {
		return false
	}
	lowerFollows := at+1 < len(name) && unicode.IsLower(rune(name[at+1]))
	return at == 0 || !unicode.IsUpper(rune(name[at-1])) || lowerFollows
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// singular lets the key brokers name the workload db-broker.
func singular(word string) string {
	if len(word) > 3 {
		return strings.TrimSuffix(word, "s")
	}
	return word
}

func termsOf(name string) []string {
	terms := wordsOf(name)
	for i, word := range terms {
		terms[i] = singular(word)
	}
	return terms
}

// termsAndWhole adds the words joined, so that the key vmselect names the workload vm-select.
func termsAndWhole(name string) []string {
	return append(termsOf(name), singular(strings.Join(wordsOf(name), "")))
}

func isSubset(words, all []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(all, word) })
}

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

func hasWord(key string, wanted ...string) bool {
	return slices.ContainsFunc(wordsOf(key), func(word string) bool {
		return slices.Contains(wanted, word) || slices.Contains(wanted, singular(word))
	})
}

// endsIn reports whether the last word is a wanted one. With name as a trailing word, imageName ends in image.
func endsIn(words, wanted []string, trailing ...string) bool {
	for len(words) > 0 && slices.Contains(trailing, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return len(words) > 0 && slices.Contains(wanted, words[len(words)-1])
}

func isClaimKey(key string) bool { return hasWord(key, claimWords...) }

func isReplicasKey(key string) bool { return hasWord(key, "replica") }

// pathHasWord reports whether the field's key, or a key on the way to the field, has one of the words.
func (f *Field) pathHasWord(wanted ...string) bool {
	if f == nil {
		return false
	}
	return hasWord(f.step.Key, wanted...) || f.parent.pathHasWord(wanted...)
}
