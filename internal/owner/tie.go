package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/workload"
)

// Tie is a workload's setting, the owner's field that gives the setting, and what that field asks for.
type Tie struct {
	Setting workload.Setting
	// Asked is a count, an image or a quantity. It is "" for any other value, as that may be secret.
	Asked string
	// Differs is true unless the workload has what is asked for. The workload may have more, such as extra tolerations.
	Differs bool
	// Guess is true if the field may be about something else, or the operator may adjust its value.
	Guess bool
	// BelowMinimum marks a limit that the operator has probably raised to its minimum.
	BelowMinimum bool
	// IsChoice marks a setting that the operator gave another value when it made the workload.
	IsChoice bool
	// CountsWorkloads is true of a count that several workloads share, or that says how many workloads there are.
	CountsWorkloads bool
	// SharedBy is how many workloads share a count, and Total is the sum of their replicas. Both are 0 otherwise.
	SharedBy, Total int

	fields      []*Field
	fingerprint workload.Fingerprint
	limits      *workload.Limits
}

// IsMetIn reports whether another workload of the same shape, such as a single pod, has what is asked for.
func (t *Tie) IsMetIn(w *workload.Workload) bool {
	if t.Setting.Type.IsShown() {
		return t.isValue(w.Value(t.Setting))
	}
	return w.Has(t.Setting, t.fingerprint, t.limits)
}

// Field names the owner's field, or the two fields of an image that has its tag apart.
func (t *Tie) Field() string {
	names := make([]string, len(t.fields))
	for i, f := range t.fields {
		names[i] = f.Path().String()
	}
	return strings.Join(names, " and ")
}

// Path returns the owner's field. Of an image's repository and tag, it returns the repository.
func (t *Tie) Path() Path { return t.fields[0].Path() }

// FieldPaths returns the owner's fields as ValuesIn names them. For env that is the entry, and not the list.
func (t *Tie) FieldPaths() []string {
	paths := make([]string, len(t.fields))
	for i, f := range t.fields {
		path := f.Path()
		if t.Setting.Type == workload.Env {
			path = append(path, Step{By: "name", Name: t.Setting.Key})
		}
		paths[i] = path.String()
	}
	return paths
}

// IsSure reports whether the owner is known to ask for this in this very workload. It accepts nil.
func (t *Tie) IsSure() bool { return t != nil && !t.Guess && !t.CountsWorkloads }

// Value returns what is asked for as a workload would have it, or nil where it may be secret.
func (t *Tie) Value() *field.Node {
	switch {
	case t.Asked == "":
		return nil
	case t.Setting.Type == workload.Replicas:
		return field.NewNode([]byte(t.Asked))
	}
	return field.String(t.Asked)
}

// Is reports whether a value at or below the setting is exactly what the owner asks for there.
func (t *Tie) Is(path field.Path, value *field.Node) bool {
	if t.Setting.Type.IsShown() {
		return t.isValue(value.Text())
	}
	fingerprint := workload.FingerprintAt(path, value)
	switch {
	case len(fingerprint) == 0, t.Setting.Key == "args", t.Setting.Key == "command":
		return false // a fingerprint does not show the order of arguments
	case value.Text() != "":
		return t.fingerprint.Includes(fingerprint)
	}
	return slices.Equal(t.fingerprint, fingerprint)
}

// IsMetBy reports whether the workload has what is asked for, and a hand edit of the setting adds nothing to that.
func (t *Tie) IsMetBy(edit workload.Edit) bool {
	if t.Differs {
		return false
	}
	addsNothing := len(edit.Fingerprint) > 0 && t.fingerprint.Includes(edit.Fingerprint)
	return t.Setting.Type.IsShown() || addsNothing
}

func (t *Tie) isValue(value string) bool {
	if t.Setting.Type == workload.Image {
		return image.Parse(value).Equal(image.Parse(t.Asked))
	}
	return field.SameAmount(value, t.Asked)
}

// Explains reports whether a hand edit did no more than add what the owner asks for to the value that was there before.
// Such an edit sets the owner's tag on the same repository, or adds the owner's tolerations to the operator's.
// It accepts nil.
func (t *Tie) Explains(edit workload.Edit, before *field.Node) bool {
	switch {
	case t == nil, t.Differs:
		return false
	case t.Setting.Type == workload.Image:
		return image.Parse(t.Asked).SameRepository(image.Parse(before.Text()))
	}
	both := slices.Concat(t.fingerprint, workload.FingerprintAt(edit.Path, before))
	slices.Sort(both)
	return len(edit.Fingerprint) > 0 && both.Includes(edit.Fingerprint)
}

// Basis is the evidence that a field of the owner decides a setting.
type Basis int

// The kinds of evidence, weakest first. A guess admits no edit and prints no command.
const (
	Guessed Basis = iota + 1
	Derived
	Profiled
)

// Location is where an owner keeps a setting, and so where a patch goes. The owner need not have a value there.
type Location struct {
	// Basis is 0 where no field is known. It is Guessed also where the tie is sure and a patch may have no effect.
	Basis Basis
	// Path is the setting itself, or an image's repository. It is nil where the owner has only the image's version.
	Path Path
	// Tag is an image's tag, where the owner keeps that apart. Version repeats the tag, and must change with it.
	// Unsets is a field that must be removed when a whole image is set.
	Tag, Version, Unsets Path
	// Fallback counts where Path, or for an image Tag, has no value.
	Fallback Path
	// MayBeOverridden is true where the owner was not read, and may have another field that wins over this one.
	MayBeOverridden bool
	// Candidates are the fields that fit equally well, where Basis is 0.
	Candidates []Path
}

// Fields returns the one or two fields that hold the setting.
func (l Location) Fields() []Path {
	return filter([]Path{l.Path, l.Tag}, func(path Path) bool { return path != nil })
}

// Ties has all the ties of one workload.
type Ties struct {
	Workload *workload.Workload
	Tree     *Tree
	// Component is what the operator's profile says of this workload.
	Component config.Component
	// IsSuperseded is true where the operator has made another workload in this one's place.
	IsSuperseded bool
	// All has the count first, and then the images, resources, storage and the rest.
	All []Tie

	locations map[workload.Setting]Location
	// main is the container that fields such as spec.resources are about.
	main workload.Container
	// item is the name that fills the [] in the profile's paths: hot for the workload of spec.pools[name="hot"].
	item string
}

// Of returns the tie of a setting, or nil.
func (t *Ties) Of(setting workload.Setting) *Tie {
	for i := range t.All {
		if t.All[i].Setting == setting {
			return &t.All[i]
		}
	}
	return nil
}

// At returns the tie of the setting that a field of the workload lies in, or nil.
func (t *Ties) At(path field.Path) *Tie {
	setting, _ := workload.SettingOf(path)
	return t.Of(setting)
}

// Location returns where the owner keeps a count, an image, a size, or all of a container's resources or env.
func (t *Ties) Location(setting workload.Setting) Location { return t.locations[setting.Whole()] }

// Resolve returns a profile's path as it applies to this workload.
func (t *Ties) Resolve(profilePath string) Path {
	return t.Tree.Owner.resolve(ParsePath(profilePath, t.item))
}

// IsConfigured reports whether the fields in the profile are about this container.
func (t *Ties) IsConfigured(container workload.Container) bool {
	switch {
	case t.Component.ContainerNamedAfterSet:
		return container.Name == t.Workload.Ref.Name
	case t.Component.Container != "":
		return container.Name == t.Component.Container
	}
	return !container.Init && len(t.appContainers()) == 1
}

func (t *Ties) appContainers() []workload.Container {
	return filter(t.Workload.Containers, func(c workload.Container) bool { return !c.Init })
}

// LacksQuantity reports whether the resources that the owner surely gives a container have nothing at a path such as
// limits.cpu or requests. It is false if the operator adds quantities of its own, as this may be one of them.
func (t *Ties) LacksQuantity(path field.Path) bool {
	setting, _ := workload.SettingOf(path)
	side := path.Name(len(setting.Whole().Path()))
	isQuantity := setting.Type == workload.Resources && isLimitsOrRequests(side)
	if !isQuantity || t.Tree.Reference.Profile.MinimumLimits.IsTrue() {
		return false
	}

	asked := filter(t.All, func(tie Tie) bool { return tie.Setting.Whole() == setting.Whole() })
	mayAskForPath := func(tie Tie) bool { return tie.Guess || path.Covers(tie.Setting.Path()) }
	if asked == nil || slices.ContainsFunc(asked, mayAskForPath) {
		return false
	}
	container := t.Workload.Container(setting.Container)
	for amount := range container.Resources {
		own := container.Setting(workload.Resources, amount.Name)
		edit := t.Workload.EditOf(own)
		isSideAsked := slices.ContainsFunc(asked, func(tie Tie) bool { return sideOf(tie.Setting) == sideOf(own) })
		// The operator made a map of requests though the owner has none, so the edit may hide a default.
		hidesDefault := edit != nil && edit.IsInOperatorsMap && !isSideAsked
		mayBeFromOperator := edit == nil || hidesDefault
		if t.Of(own) == nil && mayBeFromOperator {
			return false
		}
	}
	return true
}

// sideOf returns limits or requests.
func sideOf(quantity workload.Setting) string {
	side, _, _ := strings.Cut(quantity.Key, ".")
	return side
}
