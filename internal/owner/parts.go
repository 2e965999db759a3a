package owner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// part is a piece of an owner's spec whose keys name some of its workloads, such as
// spec.proxy or spec.pools[name="hot"]. Its fields are about those and no other.
type part struct {
	at     *Field
	parent *part
	// named lists the workloads, in the order of the tree.
	named  []mention
	fields []*Field
	// onlySizes is true below a key such as storage, where replicas would be those of a volume.
	onlySizes bool
	// isHome is true if no other part names one of its workloads more closely.
	isHome bool
}

// mention is a workload as a part names it: as a whole, or one container or claim template of it.
type mention struct {
	of               *binder
	container, claim string
	// weight grows with each word on the way that names the workload.
	weight int
}

// candidate is a field of the owner in a part that names a workload.
type candidate struct {
	*Field
	in *part
	mention
}

// partFinder walks an owner's spec from the top, and narrows down at each key which workloads are meant.
type partFinder struct {
	workloads []*binder
	// byTerm lists the workloads that have a word, so that a pool need not be tried against every set.
	byTerm map[string][]*binder
	// inOwnName counts the workloads that have a word in their own names.
	inOwnName map[string]int
	parts     []*part
	// unnamed is the fields whose keys name no workload.
	unnamed []*Field
}

// findParts gives each workload its candidates, and returns the fields that are nobody's.
func findParts(spec *Field, workloads []*binder) (unnamed []*Field) {
	finder := partFinder{workloads: workloads, byTerm: map[string][]*binder{}, inOwnName: map[string]int{}}
	whole := &part{at: spec}
	for _, b := range workloads {
		finder.index(b)
		whole.named = append(whole.named, mention{of: b})
	}
	finder.parts = []*part{whole}
	if spec != nil {
		finder.gather(spec, whole)
	}
	finder.handOut()
	return finder.unnamed
}

func (p *partFinder) index(b *binder) {
	add := func(term string) {
		if listed := p.byTerm[term]; len(listed) == 0 || listed[len(listed)-1] != b {
			p.byTerm[term] = append(listed, b)
		}
	}
	for term, source := range b.names.words {
		add(term)
		if source == fromName {
			p.inOwnName[term]++
		}
	}
	for _, name := range slices.Concat(b.containerNames(), b.claimNames()) {
		for _, term := range termsAndWhole(name) {
			add(term)
		}
	}
}

func (p *partFinder) gather(f *Field, in *part) {
	if f.fieldType != Group && f.fieldType != Quantity && (f.fieldType == Size || !in.onlySizes) {
		in.fields = append(in.fields, f)
	}
	for _, child := range f.children {
		if child.enabled == switchedOff {
			continue
		}
		if narrower := p.narrow(child, in); narrower != nil {
			p.gather(child, narrower)
		} else {
			p.unnamed = slices.AppendSeq(p.unnamed, child.all)
		}
	}
}

// narrow returns the part that a field lies in, or nil if its key names none of the enclosing part's workloads.
func (p *partFinder) narrow(f *Field, in *part) *part {
	narrower := &part{at: f, parent: in, onlySizes: in.onlySizes}
	if f.isItem() && f.fieldType != EnvEntry {
		narrower.named = p.namedByItem(f, in)
	} else if terms := p.qualifiers(f); len(terms) > 0 {
		narrower.named = p.namedByKey(terms, in)
	} else {
		return in
	}
	if narrower.named == nil && (in.onlySizes || f.fieldType == Size || hasWord(f.key(), storageWords...)) {
		narrower.named, narrower.onlySizes = p.namedByStorageKey(f, in), true
	}
	if narrower.named == nil {
		return nil
	}
	p.parts = append(p.parts, narrower)
	return narrower
}

// qualifiers returns the words of a key that say whom its field is about, such as broker in brokerReplicas.
func (p *partFinder) qualifiers(f *Field) []string {
	own := typeWords[f.fieldType]
	switch {
	case f.fieldType == PodField, f.fieldType == ContainerField, f.fieldType == Quantity, f.fieldType == EnvEntry:
		return nil
	case f.isList() && f.children[0].fieldType == EnvEntry:
		own = typeWords[EnvEntry]
	case f.isList() && f.children[0].step.Name != "" && !hasWord(f.step.Key, jobWords...), f.isMapOfPools():
		return nil // the entries' own names decide
	}

	var terms []string
	for _, word := range wordsOf(f.step.Key) {
		term := singular(word)
		saysNothing := slices.Contains(own, word) || slices.Contains(layoutWords, word) || slices.Contains(layoutWords, term)
		if !saysNothing || p.tellsApart(term) {
			terms = append(terms, term)
		}
	}
	return terms
}

// tellsApart is true of a word such as node where the sets are called db-node and db-proxy.
func (p *partFinder) tellsApart(term string) bool {
	return p.inOwnName[term] > 0 && p.inOwnName[term] < len(p.workloads)
}

func (f *Field) isMapOfPools() bool {
	isLeaf := func(child *Field) bool { return child.children == nil }
	return f.children != nil && !f.isList() && endsIn(wordsOf(f.step.Key), poolWords) && !slices.ContainsFunc(f.children, isLeaf)
}

// having returns those of a part's workloads that may have all the terms.
func (p *partFinder) having(terms []string, in *part) []mention {
	fewest := p.workloads
	for _, term := range terms {
		if len(p.byTerm[term]) < len(fewest) {
			fewest = p.byTerm[term]
		}
	}
	if len(in.named) <= len(fewest) {
		return in.named
	}
	var found []mention
	for _, b := range fewest {
		byPosition := func(m mention, position int) int { return cmp.Compare(m.of.position, position) }
		if i, isNamed := slices.BinarySearchFunc(in.named, b.position, byPosition); isNamed {
			found = append(found, in.named[i])
		}
	}
	return found
}

func (p *partFinder) namedByKey(terms []string, in *part) []mention {
	var named []mention
	for _, m := range p.having(terms, in) {
		m.weight += m.of.names.weigh(terms)
		if lacking := m.of.names.lacking(terms); len(lacking) == 0 {
			named = append(named, m)
		} else if container := bestNamed(m.of.containerNames(), lacking); container != "" && m.container == "" {
			m.container = container
			named = append(named, m)
		}
	}
	if named == nil && len(terms) > 1 {
		return p.namedByKey([]string{strings.Join(terms, "")}, in)
	}
	return named
}

// namedByStorageKey takes a key such as walStorage for the claim template wal, and one such as dataVolume for any.
func (p *partFinder) namedByStorageKey(f *Field, in *part) []mention {
	terms := termsOf(cmp.Or(f.step.Name, f.value))
	if !f.isItem() {
		terms = slices.DeleteFunc(p.qualifiers(f), func(term string) bool { return slices.Contains(storageWords, term) })
	}
	var named []mention
	for _, m := range p.having(terms, in) {
		lacking := m.of.names.lacking(terms)
		if f.isItem() && len(terms) > 0 {
			lacking = terms
		}
		if len(lacking) > 0 {
			m.claim = bestNamed(m.of.claimNames(), lacking)
		}
		if len(lacking) == 0 || m.claim != "" {
			named = append(named, m)
		}
	}
	return named
}

func (p *partFinder) namedByItem(item *Field, in *part) []mention {
	name := item.step.Name
	switch {
	case in.onlySizes || isClaimKey(item.key()):
		return nil
	case name == "" && len(item.parent.children) == 1 && item.step.Index == 0:
		return in.named
	case name == "":
		name = strconv.Itoa(item.step.Index)
	}

	isContainer := hasWord(item.key(), "container", "sidecar")
	terms := termsOf(name)
	var named []mention
	for _, m := range p.having(terms, in) {
		if isContainer && m.of.Workload.Container(name).Name != "" {
			m.container = name
			named = append(named, m)
		} else if !isContainer && m.of.names.isItem(name) {
			m.weight += 2 * len(terms)
			named = append(named, m)
		}
	}
	return named
}

// handOut keeps a sibling's home from a workload that has a closer one. The key fe names
// both the sets db-fe and db-fe-proxy, but where there is a key feProxy it is about db-fe alone.
func (p *partFinder) handOut() {
	weights := make([]int, len(p.workloads))
	for _, in := range p.parts {
		for _, m := range in.named {
			home, weight := m.of.home, weights[m.of.position]
			isCloser := home == nil || cmp.Or(cmp.Compare(len(home.named), len(in.named)), cmp.Compare(m.weight, weight)) > 0
			if isCloser && (home == nil || in.mayBeHome() && m.container == "") {
				m.of.home, weights[m.of.position] = in, m.weight
			}
		}
	}
	for _, b := range p.workloads {
		b.home.isHome = true
	}
	for _, in := range p.parts {
		for _, m := range in.named {
			if in.isAnothersThan(m.of.home) {
				continue
			}
			for _, f := range in.fields {
				m.of.candidates = append(m.of.candidates, candidate{f, in, m})
			}
		}
	}
}

func (p *part) mayBeHome() bool { return !p.onlySizes && p.at.children != nil }

func (p *part) isAnothersThan(home *part) bool {
	for ; p != nil && !p.encloses(home); p = p.parent {
		if p.isHome && len(p.named) > len(home.named) {
			return true
		}
	}
	return false
}

func (p *part) encloses(other *part) bool {
	return other != nil && (p == other || p.encloses(other.parent))
}

// closest returns the candidates whose parts name the fewest workloads, and of those the ones that name this one best.
func closest(candidates []candidate) []candidate {
	return lowest(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(len(a.in.named), len(b.in.named)), cmp.Compare(b.weight, a.weight))
	})
}

// lowest returns all the values that sort first.
func lowest[T any](values []T, compare func(a, b T) int) []T {
	if len(values) <= 1 {
		return values
	}
	first := slices.MinFunc(values, compare)
	return filter(values, func(value T) bool { return compare(value, first) == 0 })
}

func filter[T any](values []T, keep func(T) bool) []T {
	var kept []T
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// prefer is filter, unless that would leave nothing.
func prefer[T any](values []T, keep func(T) bool) []T {
	if kept := filter(values, keep); kept != nil {
		return kept
	}
	return values
}
