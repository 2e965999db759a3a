package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/workload"
)

// Tie is a workload's setting, the owner's field for it, and what that field asks for.
type Tie struct {
	Setting workload.Setting
	// Asked is a count, an image or a quantity, and "" for a value that may be secret.
	Asked string
	// Differs is true unless the workload has what is asked for. It may have more.
	Differs bool
	// Guess is true if the field may be about something else, or the operator may adjust its value.
	Guess bool
	// BelowMinimum marks a limit that the operator has probably raised to its minimum.
	BelowMinimum bool
	// IsChoice marks a setting that the operator gave another value when it made the workload.
	IsChoice bool
	// CountsWorkloads is true of a count that is no one workload's: it counts workloads, or several share it.
	CountsWorkloads bool
	// SharedBy is how many workloads a count is about, and Total is their replicas. Both are 0 unless it is shared.
	SharedBy, Total int

	fields []*Field
	wish   workload.Fingerprint
	limits *workload.Limits
}

// IsMetIn reports whether another workload of the same shape, such as a single pod, has what is asked for.
func (b *Tie) IsMetIn(w *workload.Workload) bool {
	if b.Setting.Type.IsShown() {
		return b.isValue(w.Value(b.Setting))
	}
	return w.Has(b.Setting, b.wish, b.limits)
}

// Field names the one or two fields of the owner that give the value.
func (b *Tie) Field() string {
	names := make([]string, len(b.fields))
	for i, f := range b.fields {
		names[i] = f.Path().String()
	}
	return strings.Join(names, " and ")
}

// IsSure reports whether the owner is known to ask for this in this very workload. It accepts nil.
func (b *Tie) IsSure() bool { return b != nil && !b.Guess && !b.CountsWorkloads }

// Value returns what is asked for as a workload would have it, or nil where it may be secret.
func (b *Tie) Value() *field.Node {
	switch {
	case b.Asked == "":
		return nil
	case b.Setting.Type == workload.Replicas:
		return field.NewNode([]byte(b.Asked))
	}
	return field.String(b.Asked)
}

// Is reports whether a value at or below the setting is exactly what the owner asks for there.
func (b *Tie) Is(path field.Path, value *field.Node) bool {
	if b.Setting.Type.IsShown() {
		return b.isValue(value.Text())
	}
	fingerprint := workload.FingerprintAt(path, value)
	switch {
	case len(fingerprint) == 0, b.Setting.Key == "args", b.Setting.Key == "command":
		return false // a fingerprint has no order
	case len(path) > len(b.Setting.Path()) && value.Text() != "":
		return b.wish.Includes(fingerprint)
	}
	return slices.Equal(b.wish, fingerprint)
}

// IsMetBy reports whether the workload has what is asked for, and an edit of the setting adds nothing to that.
func (b *Tie) IsMetBy(edit workload.Edit) bool {
	return !b.Differs && (b.Setting.Type.IsShown() || len(edit.Fingerprint) > 0 && b.wish.Includes(edit.Fingerprint))
}

func (b *Tie) isValue(value string) bool {
	if b.Setting.Type == workload.Image {
		return image.Parse(value).Equal(image.Parse(b.Asked))
	}
	return value == b.Asked || field.SameAmount(value, b.Asked)
}

// Explains reports whether an edit is no more than the owner's wish laid over the value that the field had before.
// That is a new version of the same repository, or the owner's labels beside the operator's. It accepts nil.
func (b *Tie) Explains(edit workload.Edit, before *field.Node) bool {
	switch {
	case b == nil, b.Differs:
		return false
	case b.Setting.Type == workload.Image:
		return image.Parse(b.Asked).SameRepository(image.Parse(before.Text()))
	}
	both := slices.Concat(b.wish, workload.FingerprintAt(edit.Path, before))
	slices.Sort(both)
	return len(edit.Fingerprint) > 0 && both.Includes(edit.Fingerprint)
}

// Basis is the evidence that a field of the owner decides a setting.
type Basis int

// The kinds, weakest first. A guess admits no edit and prints no command.
const (
	Guessed Basis = iota + 1
	Derived
	Profiled
)

// Location is where an owner keeps a setting, whether it has a value there or not.
type Location struct {
	// Basis is 0 where no field is known. There may be Candidates then.
	// It is Guessed too where a binding is sure and its field is no safe place for a patch.
	Basis Basis
	// Path is the setting itself, or an image's repository. It is nil for an image of which the owner has only the version.
	Path Path
	// Tag is an image's tag, where that is kept apart. Version repeats it, and Unsets must not be set beside an image.
	Tag, Version, Unsets Path
	// Fallback counts where Path, or for an image Tag, has no value.
	Fallback Path
	// MayBeOverridden marks a field that an unread part of the owner may win over.
	MayBeOverridden bool
	Candidates      []Path
}

// Fields returns the one or two fields that hold the setting.
func (l Location) Fields() []Path {
	return filter([]Path{l.Path, l.Tag}, func(path Path) bool { return path != nil })
}

// Ties leads from one workload's settings to its owner's fields.
type Ties struct {
	Workload *workload.Workload
	Tree     *Tree
	// Component is what the profile says of this kind of workload.
	Component config.Component
	// IsSuperseded is true where the operator has made another workload in this one's place.
	IsSuperseded bool
	// MainImage is that of the container that the owner's unqualified fields are about.
	MainImage string
	// All has the count first, and then the images, resources, storage and the rest.
	All []Tie

	locations map[workload.Setting]Location
	// item names the entry of the owner's list that the profile says the workload is made from.
	item string
}

// Of returns the binding of a setting, or nil.
func (b *Ties) Of(setting workload.Setting) *Tie {
	for i := range b.All {
		if b.All[i].Setting == setting {
			return &b.All[i]
		}
	}
	return nil
}

// At returns the binding of the setting that a field of the workload lies in, or nil.
func (b *Ties) At(path field.Path) *Tie {
	setting, _ := workload.SettingOf(path)
	return b.Of(setting)
}

// Location returns where the owner keeps a count, an image, a size, or all of a container's resources or env.
func (b *Ties) Location(setting workload.Setting) Location { return b.locations[setting.Whole()] }

// Resolve returns a profile's path as it applies to this workload.
func (b *Ties) Resolve(profilePath string) Path {
	return b.Tree.Owner.resolve(ParsePath(profilePath, b.item))
}

// IsConfigured reports whether the fields in the profile are about this container.
func (b *Ties) IsConfigured(container workload.Container) bool {
	switch {
	case b.Component.ContainerNamedAfterSet:
		return container.Name == b.Workload.Ref.Name
	case b.Component.Container != "":
		return container.Name == b.Component.Container
	}
	return !container.Init && len(b.appContainers()) == 1
}

func (b *Ties) appContainers() []workload.Container {
	return filter(b.Workload.Containers, func(c workload.Container) bool { return !c.Init })
}

// LacksQuantity reports whether a limit or a request, or all of either, is absent from the resources that the owner
// surely gives a container. It is false for an operator that adds quantities of its own, as this may be one of them.
func (b *Ties) LacksQuantity(path field.Path) bool {
	setting, _ := workload.SettingOf(path)
	side := path.Name(len(setting.Whole().Path()))
	if setting.Type != workload.Resources || side != "limits" && side != "requests" || b.Tree.Reference.Profile.MinimumLimits.IsTrue() {
		return false
	}

	asked := filter(b.All, func(binding Tie) bool { return binding.Setting.Whole() == setting.Whole() })
	isInDoubt := func(binding Tie) bool { return binding.Guess || path.Covers(binding.Setting.Path()) }
	if asked == nil || slices.ContainsFunc(asked, isInDoubt) {
		return false
	}
	container := b.Workload.Container(setting.Container)
	return !slices.ContainsFunc(slices.Collect(container.Resources), func(amount workload.Amount) bool {
		own := container.Setting(workload.Resources, amount.Name)
		edit := b.Workload.EditOf(own)
		isSideAsked := slices.ContainsFunc(asked, func(binding Tie) bool { return sideOf(binding.Setting) == sideOf(own) })
		return b.Of(own) == nil && (edit == nil || edit.IsInOperatorsMap && !isSideAsked)
	})
}

// Path returns the owner's field, or the first of two.
func (b *Tie) Path() Path { return b.fields[0].Path() }

func sideOf(quantity workload.Setting) string {
	side, _, _ := strings.Cut(quantity.Key, ".")
	return side
}

// FieldPaths returns the owner's fields as ValuesIn names them. For an env entry that is the entry, and not its list.
func (b *Tie) FieldPaths() []string {
	paths := make([]string, len(b.fields))
	for i, f := range b.fields {
		path := f.Path()
		if b.Setting.Type == workload.Env {
			path = append(path, Step{By: "name", Name: b.Setting.Key})
		}
		paths[i] = path.String()
	}
	return paths
}
