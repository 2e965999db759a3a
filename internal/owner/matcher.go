package owner

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/workload"
)

// matcher works out the Ties of one workload.
type matcher struct {
	*Ties
	owner *Owner
	// position is the workload's index among the owner's workloads.
	position int
	names    names
	common

	// scopes are the parts of the owner that name the workload, and candidates are the fields in those parts.
	scopes     []scope
	candidates []candidate
	// partOf has the part of each candidate. A field that only its value can tie is absent.
	partOf map[*Field]*part

	// isMainCertain is false where the main container merely comes first among several.
	isMainCertain bool

	matches []*fieldMatch
}

// common is what all the matchers of one owner share.
type common struct {
	// profiled has the fields that the profile gives to some workload.
	profiled map[*Field]bool
	// images has each image parsed once. An owner repeats a few images many times, and parsing is slow.
	images map[string]image.Name
}

func (c common) parseImage(text string) image.Name {
	if _, isParsed := c.images[text]; !isParsed {
		c.images[text] = image.Parse(text)
	}
	return c.images[text]
}

// fieldMatch is one field of the owner with the ties that it gives one workload.
// spec.resources is one match, and has a tie for each limit and request.
type fieldMatch struct {
	// setting is a whole setting, such as all of a container's resources.
	setting workload.Setting
	// field is nil where the profile names a field that the owner does not have.
	field    *Field
	location Location
	ties     []Tie
	// isTentative marks a field that operators may adjust or ignore. The match becomes
	// a guess if the operator has since written the workload with another value.
	isTentative bool
	// isDropped is true once the field has turned out to be about another workload.
	isDropped bool
}

func newMatcher(tree *Tree, w *workload.Workload, position int, shared common) *matcher {
	labels, of := w.Labels(), tree.Reference
	ties := &Ties{Workload: w, Tree: tree, Component: of.Profile.Component(w.Ref, labels)}
	ties.item = ties.Component.Item(w.Ref.Name, labels, of.Ref.Name)
	m := &matcher{Ties: ties, owner: &tree.Owner, position: position, common: shared}
	if tree.Owner.spec != nil {
		m.names = namesOf(w.Ref, labels, of.Ref)
	}
	return m
}

func (m *matcher) matchOf(setting workload.Setting) *fieldMatch {
	for _, match := range m.matches {
		if match.setting == setting {
			return match
		}
	}
	return nil
}

// choose keeps one of several matches for a setting, and prefers those that agree with the workload. A wrong patch is
// far worse than none, so members: 3 beside size: 3 ties neither, and both are only listed as candidates.
func (m *matcher) choose(matches []*fieldMatch) {
	matches = prefer(matches, m.agrees)
	if len(matches) <= 1 {
		m.matches = append(m.matches, matches...)
		return
	}
	undecided := &fieldMatch{setting: matches[0].setting}
	for _, match := range matches {
		undecided.location.Candidates = append(undecided.location.Candidates, match.field.Path())
	}
	m.matches = append(m.matches, undecided)
}

// agrees reports whether the operator gave the workload what a field asks for.
// It is false if hand edits hide all the values that the operator gave.
func (m *matcher) agrees(match *fieldMatch) bool {
	return !m.contradicts(match) && slices.ContainsFunc(match.ties, func(tie Tie) bool {
		_, isKnown := m.Workload.Given(tie.Setting)
		return isKnown
	})
}

// contradicts reports whether the operator is known to have given the workload something else.
func (m *matcher) contradicts(match *fieldMatch) bool {
	return slices.ContainsFunc(match.ties, func(tie Tie) bool {
		given, isKnown := m.Workload.Given(tie.Setting)
		if !tie.Setting.Type.IsShown() {
			return isKnown && tie.Differs
		}
		return isKnown && !tie.isValue(given)
	})
}

// valueTie returns the tie for a count, an image or a quantity.
func (m *matcher) valueTie(setting workload.Setting, asked string, fields ...*Field) Tie {
	tie := Tie{Setting: setting, Asked: asked, fields: fields}
	tie.Differs = !tie.isValue(m.Workload.Value(setting))
	return tie
}

func derivedMatch(setting workload.Setting, f *Field, ties ...Tie) *fieldMatch {
	return &fieldMatch{setting: setting, field: f, location: Location{Basis: Derived, Path: f.Path()}, ties: ties}
}

func (f *fieldMatch) differs() bool {
	return slices.ContainsFunc(f.ties, func(tie Tie) bool { return tie.Differs })
}

func markGuess(matches ...*fieldMatch) {
	for _, match := range matches {
		match.location.Basis = Guessed
		for i := range match.ties {
			match.ties[i].Guess = true
		}
	}
}

func tentative(matches []*fieldMatch) []*fieldMatch {
	for _, match := range matches {
		match.isTentative = true
	}
	return matches
}

// finish applies the rules that hold for any setting, and fills in the Ties.
func (m *matcher) finish() {
	m.locations = map[workload.Setting]Location{}
	for _, match := range m.matches {
		if match.isDropped {
			continue
		}
		m.markIgnored(match)
		m.markChoices(match)
		if match.location.Basis != Profiled {
			m.weighUnreadKinds(match)
			m.withholdPatch(match)
		}
		m.keepLocation(match)
		m.All = append(m.All, match.ties...)
	}
	slices.SortStableFunc(m.All, func(a, b Tie) int { return cmp.Compare(a.Setting.Type, b.Setting.Type) })
}

// keepLocation notes where a patch would go. For env that is the list of the first entry that is no guess.
func (m *matcher) keepLocation(match *fieldMatch) {
	if match.setting.Type.IsShown() || match.location.Basis == Profiled {
		m.locations[match.setting] = match.location
		return
	}
	list := match.setting.Whole()
	if list.Type == workload.Env && !match.ties[0].Guess && m.locations[list].Basis == 0 {
		m.locations[list] = Location{Basis: Derived, Path: match.field.parent.Path()}
	}
}

// markIgnored makes a guess of a field that the operator has seen and not followed: spec.resources
// says 4Gi, and the operator has since written the workload with 2Gi.
func (m *matcher) markIgnored(match *fieldMatch) {
	if !match.isTentative || !m.owner.Precedes(m.Workload.Written) || !m.contradicts(match) {
		return
	}
	if match.location.Basis != Profiled {
		markGuess(match)
		return
	}
	// A field that the profile names is still the place to edit.
	for i, tie := range match.ties {
		match.ties[i].Guess = tie.Differs
	}
}

// markChoices is for an owner that has never been changed, so that no change can be on its way. If such an owner
// says imagePullPolicy: IfNotPresent and the workload has Always, the operator has chosen that value.
// Gives knows no count, image or quantity, so none of those is a choice.
func (m *matcher) markChoices(match *fieldMatch) {
	if m.owner.Generation != 1 {
		return
	}
	for i, tie := range match.ties {
		if tie.Differs && m.Workload.EditOf(tie.Setting) == nil && m.Workload.Gives(tie.Setting) {
			match.ties[i].Guess, match.ties[i].IsChoice = true, true
		}
	}
}

// weighUnreadKinds makes a guess of a field that names no workload, and so may be about one that was not read. While
// Deployments are unread, spec.replicas: 2 says nothing of the StatefulSet app-postgres, and 1 agrees by chance.
func (m *matcher) weighUnreadKinds(match *fieldMatch) {
	isCount := match.setting == replicas
	mayHaveSetting := func(kind *workload.Kind) bool { return kind.Scales || !isCount }
	in := m.partOf[match.field]
	namesNoWorkload := in != nil && in.branch == nil
	if !namesNoWorkload || !slices.ContainsFunc(m.Tree.Unread, mayHaveSetting) || m.runsImageOf(match) {
		return
	}

	images := filter(m.candidates, func(c candidate) bool { return c.in.branch == nil && c.isContainerImage() })
	runsOwnersImage := m.running(m.main, images) != nil
	_, isImageKnown := m.Workload.Given(m.main.Setting(workload.Image, ""))
	runsAnotherImage := isImageKnown && images != nil && !runsOwnersImage
	// A helper such as a cache or a scheduler mostly has one pod, even where it runs the owner's image.
	given, isCountKnown := m.Workload.Given(replicas)
	hasSeveralPods := isCountKnown && given != "0" && given != "1"

	switch {
	case m.hasOwnersName() && !runsAnotherImage, runsOwnersImage && hasSeveralPods:
		// This is the owner's main workload.
	case !m.agrees(match), isCount && runsAnotherImage, isCount && !hasSeveralPods:
		markGuess(match)
	}
}

// withholdPatch keeps a tie sure, but gives no patch to a field where a patch may have no effect. The operator may
// write the field itself. Or the field lies behind an unknown key, as spec.tiers.db.replicas does, and differs.
func (m *matcher) withholdPatch(match *fieldMatch) {
	at := &match.location
	if m.owner.At(at.Version).isHeldByOperator() {
		at.Version = nil
	}
	if at.Tag != nil && m.owner.At(at.Path).isHeldByOperator() {
		at.Path = nil // the operator has filled in its default repository beside the user's tag
	}
	in := m.partOf[match.field]
	isUnproven := in != nil && in.isBehindUnknownKey && m.contradicts(match) && !m.runsImageOf(match)
	if isUnproven || m.owner.At(at.Path).isHeldByOperator() || m.owner.At(at.Tag).isHeldByOperator() {
		at.Basis = Guessed
	}
}
