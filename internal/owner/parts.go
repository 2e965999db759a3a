package owner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// part is a piece of an owner's spec whose keys name some of the owner's workloads, such as spec.proxy or
// spec.pools[name="hot"]. Its fields are about those workloads and no others. The whole spec names them all.
//
// A key that names no workload or container, and is no word of Kubernetes, is called an unknown key.
type part struct {
	at *Field
	// scopes has the workloads that the part names, by their position.
	scopes []scope
	fields []*Field
	// byValue has the fields behind an unknown key, such as spec.engine.image. Only their values can tie them.
	byValue map[fieldType][]*Field
	// branch is the outermost part on the way whose key says more than the owner's kind: spec.proxy, and not
	// spec.redis in a Redis. It is nil for a part that may be about any workload.
	branch *part
	// isStorage is true below a key such as storage, where only sizes count: replicas would be those of a volume.
	isStorage bool
	// isBehindUnknownKey is true of spec.components.compute.
	isBehindUnknownKey bool
	// isByValue is true of a part that names a workload without describing its pods, such as spec.monitoring.compute.
	isByValue bool
}

func (p *part) isBranchBehindUnknownKey() bool { return p.branch != nil && p.branch.isBehindUnknownKey }

// scope is what a part names of one workload: all of it, one container, or one claim template.
type scope struct {
	of               *matcher
	in               *part
	container, claim string
	// weight grows with each word on the way that names the workload.
	weight int
}

// partFinder walks an owner's spec from the top, and narrows down at each key which workloads are meant.
type partFinder struct {
	product []string
	// byTerm lists the workloads that have a word, so that each of 400 pools need not be tried against 400 workloads.
	byTerm map[string][]*matcher
}

// findParts gives each workload the parts that name it.
func findParts(tree *Tree, matchers []*matcher) {
	finder := partFinder{product: productOf(tree.Reference.Ref), byTerm: map[string][]*matcher{}}
	whole := &part{at: tree.Owner.spec}
	for _, m := range matchers {
		for term := range m.allTerms() {
			finder.byTerm[term] = append(finder.byTerm[term], m)
		}
		whole.scopes = append(whole.scopes, scope{of: m})
	}
	if whole.at != nil {
		finder.enter(whole)
	}
}

func (p *partFinder) enter(in *part) {
	in.byValue = map[fieldType][]*Field{}
	for _, s := range in.scopes {
		s.in = in
		s.of.scopes = append(s.of.scopes, s)
	}
	p.gather(in.at, in, in.isByValue)
}

// gather adds a field to a part, and goes on to the fields below.
func (p *partFinder) gather(f *Field, in *part, isByValue bool) {
	// A bare size: 1Gi may be that of a cache, and storage.replicas are those of a volume.
	isMisplaced := in.isStorage
	if f.fieldType == sizeField {
		isMisplaced = !f.pathHasWord(storageWords...)
	}
	if isByValue || isMisplaced {
		in.byValue[f.fieldType] = append(in.byValue[f.fieldType], f)
	} else {
		in.fields = append(in.fields, f)
	}
	for _, child := range f.children {
		if child.enabled != switchedOff {
			p.descend(child, in, isByValue)
		}
	}
}

// descend decides whether a field starts a new part, by what its key or its name in a list refers to.
func (p *partFinder) descend(f *Field, in *part, isByValue bool) {
	terms := qualifiers(f)
	isItem := f.isItem() && f.fieldType != envField
	if !isItem && terms == nil {
		p.gather(f, in, isByValue)
		return
	}

	next := &part{at: f, branch: in.branch}
	next.isStorage, next.isBehindUnknownKey = in.isStorage, in.isBehindUnknownKey
	if isItem {
		terms = termsOf(f.step.Name)
		next.scopes = p.namedByItem(f, in)
	} else {
		next.scopes = p.namedByKey(terms, in)
	}
	isStorage := in.isStorage || hasWord(f.key(), storageWords...)
	if next.scopes == nil && isStorage && !isByValue {
		if next.scopes = p.namedByStorageKey(f, in); next.scopes != nil {
			next.isStorage, terms = true, nil
		}
	}
	if next.scopes == nil && !isItem && !isByValue {
		next.scopes = in.scopesOfLayout(f)
		next.isBehindUnknownKey, terms = true, nil
	}

	isSpecific := !isSubset(terms, p.product)
	if isSpecific && next.branch == nil {
		next.branch = next
	}
	switch {
	case next.scopes == nil && isItem && len(f.parent.children) > 1:
		// The item is that of a workload which was not read, or which does not exist yet.
	case next.scopes == nil, isByValue && !isSpecific:
		p.gather(f, in, true)
	case isByValue:
		next.isBehindUnknownKey, next.isByValue = true, !f.describesPods()
		p.enter(next)
	default:
		p.enter(next)
	}
}

// qualifiers returns the words of a key that say whom its field is about, such as broker in brokerReplicas.
func qualifiers(f *Field) []string {
	general := typeWords[f.fieldType]
	switch {
	case slices.Contains([]fieldType{podField, containerField, quantityField, envField}, f.fieldType):
		return nil
	case f.isList() && f.children[0].fieldType == envField:
		general = typeWords[envField]
	case f.isList() && f.children[0].step.By != "":
		return nil // in nodeSets: [{name: hot}], the items' names decide
	}

	var terms []string
	for _, word := range wordsOf(f.step.Key) {
		if term := singular(word); !slices.Contains(general, word) && !slices.Contains(kubernetesTerms, term) {
			terms = append(terms, term)
		}
	}
	return terms
}

// scopesOfLayout lets an unknown key that only groups settings stand for its part: fs in storage.fs.size, and main in
// template.main.env. template.gateway with a count is another workload, and template.metrics may be a sidecar.
func (p *part) scopesOfLayout(f *Field) []scope {
	switch {
	case f.children == nil, f.hasCount():
		return nil
	case p.isStorage, f.isAboutPod():
		return p.scopes
	case f.parent.pathHasWord("template"):
		return filter(p.scopes, func(s scope) bool { return len(s.of.appContainers()) == 1 })
	}
	return nil
}

// isAboutPod is true of podOptions and kubernetesConfig, and false of the sidecar kubeRbacProxy and of podBackup.
func (f *Field) isAboutPod() bool {
	key := f.step.Key
	isOfKubernetes := hasWord(key, "kube", "kubernetes") && hasWord(key, "config", "options")
	return isOfKubernetes || strings.HasPrefix(key, "pod") && !hasWord(key, jobWords...)
}

// describesPods tells spec.components.db, which has a count, from spec.monitoring.db, which has none.
func (f *Field) describesPods() bool { return f.hasCount() || f.isContainer() }

func (f *Field) isContainer() bool { return hasWord(f.key(), "container", "sidecar") }

// hasCount is true of an object with replicas or size at any depth. minReplicas does not count.
func (f *Field) hasCount() bool {
	return f.contains(func(below *Field) bool { return below.fieldType == countField && qualifiers(below) == nil })
}

// shortlist returns those scopes of a part whose workloads have the rarest of the terms. It only saves time.
func (p *partFinder) shortlist(terms []string, in *part) []scope {
	rarest := lowest(terms, func(term string) int { return len(p.byTerm[term]) })
	if len(rarest) == 0 || len(in.scopes) <= len(p.byTerm[rarest[0]]) {
		return in.scopes
	}
	byPosition := func(s scope, position int) int { return cmp.Compare(s.of.position, position) }
	var found []scope
	for _, m := range p.byTerm[rarest[0]] {
		if i, isNamed := slices.BinarySearchFunc(in.scopes, m.position, byPosition); isNamed {
			found = append(found, in.scopes[i])
		}
	}
	return found
}

// namedByKey returns the workloads that have all the terms of a key: meta names db-meta.
// Terms that a workload lacks may name a container: metaExporter names the container exporter of db-meta.
func (p *partFinder) namedByKey(terms []string, in *part) []scope {
	var named []scope
	for _, s := range p.shortlist(terms, in) {
		s.weight += s.of.names.weigh(terms)
		lacking := s.of.names.lacking(terms)
		if lacking == nil {
			named = append(named, s)
		} else if container := bestNamed(s.of.containerNames(), lacking); container != "" {
			s.container = container
			named = append(named, s)
		}
	}
	if named == nil && len(terms) > 1 {
		return p.namedByKey([]string{strings.Join(terms, "")}, in) // dataNode names db-datanode
	}
	return named
}

// namedByStorageKey takes walStorage, or a list item named wal, for the claim template wal. dataVolume fits any.
func (p *partFinder) namedByStorageKey(f *Field, in *part) []scope {
	terms := termsOf(cmp.Or(f.step.Name, f.value))
	if !f.isItem() {
		terms = filter(qualifiers(f), func(term string) bool { return !slices.Contains(storageWords, term) })
	}
	var named []scope
	for _, s := range p.shortlist(terms, in) {
		ofClaim := terms
		if !f.isItem() {
			ofClaim = s.of.names.lacking(terms)
		}
		if ofClaim != nil {
			s.claim = bestNamed(s.of.claimNames(), ofClaim)
		}
		if ofClaim == nil || s.claim != "" {
			named = append(named, s)
		}
	}
	return named
}

// namedByItem takes pools[name="hot"] for db-hot, and containers[name="db"] for the container db of any workload.
func (p *partFinder) namedByItem(item *Field, in *part) []scope {
	name := item.step.Name
	if isClaimKey(item.key()) {
		return nil
	}
	// pools[1] is db-pool-1 only if the operator counts from 0, as a db-pool-0 shows.
	hasZeroInName := func(m *matcher) bool { return m.names["0"] == fromName }
	if item.step.By == "" && len(item.parent.children) > 1 && slices.ContainsFunc(p.byTerm["0"], hasZeroInName) {
		name = strconv.Itoa(item.step.Index)
	}
	if name == "" {
		return p.namedByNoOtherItem(item, in)
	}

	isContainer, terms := item.isContainer(), termsOf(name)
	var named []scope
	for _, s := range p.shortlist(terms, in) {
		if isContainer && s.of.Workload.Container(name).Name != "" {
			s.container = name
			named = append(named, s)
		} else if !isContainer && s.of.isMadeFromItem(name) {
			s.weight += s.of.names.weigh(terms)
			named = append(named, s)
		}
	}
	return named
}

// namedByNoOtherItem gives the item without a name db-compute, where the item "big" has db-compute-big.
// Beside another item without a name, it names no workload.
func (p *partFinder) namedByNoOtherItem(item *Field, in *part) []scope {
	isTaken := map[*matcher]bool{}
	for _, other := range item.parent.children {
		if other == item {
			continue
		}
		if other.step.Name == "" {
			return nil
		}
		for _, s := range p.namedByItem(other, in) {
			isTaken[s.of] = true
		}
	}
	return filter(in.scopes, func(s scope) bool { return !isTaken[s.of] })
}
