package owner

import (
	"cmp"
	"path"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/workload"
)

// binder works out one workload's Ties, and is dropped once it has.
type binder struct {
	*Ties
	owner    *Owner
	shared   *sharedFields
	position int
	names    names
	// stem is the same for a workload and its successor, where the operator makes one for each template.
	stem string

	mentions   []mention
	candidates []candidate
	// partOf has the candidates' parts. A loose field has none.
	partOf map[*Field]*part

	main workload.Container
	// isMainCertain is false where the main container merely comes first among several.
	isMainCertain bool

	ties []*tie
}

// tie is one field of the owner, with all that it asks of one workload.
type tie struct {
	// setting is a whole one, such as all of a container's resources.
	setting workload.Setting
	// field is nil where the profile names a field that the owner does not have.
	field    *Field
	location Location
	bindings []Tie
	// isTentative marks what an operator may adjust or ignore. It is in doubt
	// once the operator has written the workload and has chosen otherwise.
	isTentative bool
	isDropped   bool
}

// sharedFields is what all the binders of one owner have in common.
type sharedFields struct {
	images map[string]image.Name
	// profiled has the fields that the profile gives to some workload.
	profiled map[*Field]bool
}

func programOf(name image.Name) string { return path.Base(name.Repository) }

func newBinder(tree *Tree, w *workload.Workload, position int, shared *sharedFields) *binder {
	labels, of := w.Labels(), tree.Reference
	component := of.Profile.Component(w.Ref, labels)
	b := &binder{
		Ties:     &Ties{Workload: w, Tree: tree, Component: component, item: component.Item(w.Ref.Name, labels, of.Ref.Name)},
		owner:    &tree.Owner,
		shared:   shared,
		position: position,
		stem:     stemOf(labels),
	}
	if tree.Owner.spec != nil {
		b.names = namesOf(w.Ref, labels, of.Ref)
	}
	return b
}

func (b *Ties) containerNames() []string {
	names := make([]string, len(b.Workload.Containers))
	for i, container := range b.Workload.Containers {
		names[i] = container.Name
	}
	return names
}

func (b *binder) claimNames() []string {
	names := make([]string, len(b.Workload.Claims))
	for i, claim := range b.Workload.Claims {
		names[i] = claim.Name
	}
	return names
}

// candidatesFor returns the fields of a type that name a container, or with "" the workload as a whole.
func (b *binder) candidatesFor(fieldType FieldType, container string) []candidate {
	return filter(b.candidates, func(c candidate) bool { return c.fieldType == fieldType && c.container == container })
}

func (b *binder) tieOf(setting workload.Setting) *tie {
	for _, t := range b.ties {
		if t.setting == setting {
			return t
		}
	}
	return nil
}

// choose keeps the one tie that is left when those that agree with the workload are preferred.
// A wrong patch is far worse than none, so several leave only their names.
func (b *binder) choose(ties []*tie) {
	ties = prefer(ties, b.agrees)
	switch len(ties) {
	case 0:
	case 1:
		b.ties = append(b.ties, ties[0])
	default:
		undecided := &tie{setting: ties[0].setting}
		for _, t := range ties {
			undecided.location.Candidates = append(undecided.location.Candidates, t.field.Path())
		}
		b.ties = append(b.ties, undecided)
	}
}

// agrees reports whether the operator gave the workload what a field asks for. An edit may hide a part of that, but not all.
func (b *binder) agrees(t *tie) bool {
	return !b.contradicts(t) && slices.ContainsFunc(t.bindings, func(binding Tie) bool {
		_, isKnown := b.Workload.Given(binding.Setting)
		return isKnown
	})
}

// contradicts reports whether the operator is known to have given the workload something else.
func (b *binder) contradicts(t *tie) bool {
	return slices.ContainsFunc(t.bindings, func(binding Tie) bool {
		given, isKnown := b.Workload.Given(binding.Setting)
		if !binding.Setting.Type.IsShown() {
			return isKnown && binding.Differs
		}
		return isKnown && !binding.isValue(given)
	})
}

// asking returns the binding for a count, an image or a quantity.
func (b *binder) asking(setting workload.Setting, value string, fields ...*Field) Tie {
	binding := Tie{Setting: setting, Asked: value, fields: fields}
	binding.Differs = !binding.isValue(b.Workload.Value(setting))
	return binding
}

func derivedTie(setting workload.Setting, f *Field, bindings []Tie) *tie {
	return &tie{setting: setting, field: f, location: Location{Basis: Derived, Path: f.Path()}, bindings: bindings}
}

func (t *tie) doubt() {
	t.location.Basis = Guessed
	for i := range t.bindings {
		t.bindings[i].Guess = true
	}
}

func (t *tie) differs() bool {
	return slices.ContainsFunc(t.bindings, func(binding Tie) bool { return binding.Differs })
}

// withholdPatch leaves a difference sure, and gives no patch to a field that a patch may miss. That is one which the
// operator writes itself, or one behind an unknown key whose value does not bear the key out.
func (b *binder) withholdPatch(t *tie) {
	at := &t.location
	if b.owner.At(at.Version).holdsOutput() {
		at.Version = nil
	}
	if at.Tag != nil && b.owner.At(at.Path).holdsOutput() {
		at.Path = nil // the operator has filled in its default repository beside the user's tag
	}
	in := b.partOf[t.field]
	isUnproven := in != nil && in.isIndirect && b.contradicts(t) && !b.runsImageOf(t)
	if isUnproven || b.owner.At(at.Path).holdsOutput() || b.owner.At(at.Tag).holdsOutput() {
		at.Basis = Guessed
	}
}

// holdsOutput reports whether the operator holds a value, or one of a block's limits and requests.
func (f *Field) holdsOutput() bool {
	if f != nil && f.fieldType == Resources {
		return f.member("limits").holdsOutput() || f.member("requests").holdsOutput()
	}
	return slices.ContainsFunc(slices.Collect(f.all), func(below *Field) bool { return below.isOperators })
}

func (b *binder) finish() {
	b.MainImage = b.main.Image
	b.locations = map[workload.Setting]Location{}
	for _, t := range b.ties {
		if t.isDropped {
			continue
		}
		if t.isTentative && b.owner.Precedes(b.Workload.Written) && b.contradicts(t) {
			t.overrule()
		}
		b.markChoices(t)
		if t.location.Basis != Profiled && t.field != nil {
			b.weighUnread(t)
			b.withholdPatch(t)
		}
		if t.setting.Type.IsShown() || t.location.Basis == Profiled {
			b.locations[t.setting] = t.location
		} else if list := t.setting.Whole(); list.Type == workload.Env && !t.bindings[0].Guess && b.locations[list].Basis == 0 {
			b.locations[list] = Location{Basis: Derived, Path: t.field.parent.Path()}
		}
		b.All = append(b.All, t.bindings...)
	}
	slices.SortStableFunc(b.All, func(x, y Tie) int { return cmp.Compare(x.Setting.Type, y.Setting.Type) })
}

// markChoices is for an owner that has never been changed, so that nothing of it can be on its way. Where that
// says imagePullPolicy: IfNotPresent and the operator has made the workload with Always, it has chosen to.
func (b *binder) markChoices(t *tie) {
	if b.owner.Generation != 1 {
		return
	}
	for i := range t.bindings {
		binding := &t.bindings[i]
		isOthers := binding.Setting.Type.IsShown() || b.Workload.EditOf(binding.Setting) != nil
		if binding.Differs && !isOthers && b.Workload.Gives(binding.Setting) {
			binding.Guess, binding.IsChoice = true, true
		}
	}
}

// overrule is for a field that the operator has seen and not followed. One that a profile names is still the place to edit.
func (t *tie) overrule() {
	if t.location.Basis != Profiled {
		t.doubt()
		return
	}
	for i := range t.bindings {
		t.bindings[i].Guess = t.bindings[i].Guess || t.bindings[i].Differs
	}
}
