package advice

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
)

// assignment is a value for a field of the owner. A nil value removes the field.
type assignment struct {
	path  owner.Path
	value *field.Node
}

// patchers has the kinds of setting whose values may be printed. Each returns
// what to put into the owner for a change, or nil if that is not known.
var patchers = map[*owner.Kind]func(*adviser, owner.Source, field.Change) []assignment{
	owner.Count:     (*adviser).countValues,
	owner.Image:     (*adviser).imageValues,
	owner.Resources: (*adviser).quantityValues,
}

func (a *adviser) countValues(source owner.Source, change field.Change) []assignment {
	if others := len(source.SharedWith); others > 0 {
		a.remark("That count is about %s, not this one alone.", text.Count(others+1, "StatefulSet"))
		return nil
	}
	if change.Removed() || a.Component.Scaling == config.SetPerReplica {
		return nil
	}
	return []assignment{{source.Path, change.New}}
}

func (a *adviser) quantityValues(source owner.Source, change field.Change) []assignment {
	side, name := change.Path.Name(len(change.Path)-2), change.Path.Name(len(change.Path)-1)
	switch {
	case !finding.IsQuantity(change.Path):
	case a.Component.ResourceNames != nil && !slices.Contains(a.Component.ResourceNames, name):
		a.remark("The %s takes no %s.", finding.Name(a.Owner.Ref.Kind), finding.Name(name))
	// In a list item, a block that is not there may be one that this release of the operator does not know.
	case !source.Path.InList() || a.At(source.Path) != nil:
		return []assignment{{source.Path.Below(side, name), change.New}}
	}
	return nil
}

func (a *adviser) imageValues(source owner.Source, change field.Change) []assignment {
	value, _ := a.Given(change.Path)
	given, wanted, inOwner := image.Parse(value.Text()), image.Parse(change.New.Text()), image.Parse(a.At(source.Path).Text())

	// Where the owner has a version and no image, a new tag is a new version.
	hasVersionAlone := source.Path == nil || inOwner.Repository == "" && cmp.Or(a.At(source.Tag), a.At(source.Fallback)) != nil
	if hasVersionAlone && wanted.SameRepository(given) && wanted.Digest == "" {
		return a.versionValues(source, wanted.Tag, given.Tag)
	}

	// A registry that the operator puts in front is not the owner's to hold.
	behindRegistry := true
	if given.Mirrors(inOwner) {
		wanted.Repository, behindRegistry = strings.CutPrefix(wanted.Repository, strings.TrimSuffix(given.Repository, inOwner.Repository))
	}
	needsTag := source.Tag != nil || source.Version != nil
	switch {
	case source.Path == nil, wanted.Repository == "", !behindRegistry, needsTag && (wanted.Tag == "" || wanted.Digest != ""):
		return nil
	case source.Tag != nil:
		return a.withTag([]assignment{{source.Path, field.String(wanted.Repository)}}, source.Tag, wanted.Tag)
	}
	values := []assignment{{source.Path, field.String(wanted.String())}}
	if source.Unsets != nil {
		values = append(values, assignment{source.Unsets, nil})
	}
	if source.Version != nil {
		return a.withTag(values, source.Version, a.asVersion(source.Version, wanted.Tag))
	}
	return values
}

// versionValues gives nothing for a tag that the operator would not make of any version.
func (a *adviser) versionValues(source owner.Source, tag, givenTag string) []assignment {
	path := source.Tag
	if path == nil {
		path = source.Fallback
	}
	version := a.asVersion(path, tag)
	if image.VersionOf(tag).Number == "" || image.Respell(version, givenTag) != tag {
		return nil
	}
	return a.withTag(nil, path, version)
}

// asVersion spells a tag as the owner spells the version that it has now.
func (a *adviser) asVersion(path owner.Path, tag string) string {
	own, current := image.VersionOf(tag), image.VersionOf(a.At(path).Text())
	switch {
	case own.Number == "", current.Number == "":
		return tag
	case current.Suffix == "":
		own.Suffix = ""
	}
	return current.Prefix + own.Number + own.Suffix
}

// withTag keeps a number a number, as the owner's schema asks for one. A tag that is none then gets no patch.
func (a *adviser) withTag(values []assignment, path owner.Path, tag string) []assignment {
	if current := a.At(path); current == nil || current.IsString() {
		return append(values, assignment{path, field.String(tag)})
	}
	number, err := strconv.ParseInt(tag, 10, 64)
	if err != nil {
		return nil
	}
	return append(values, assignment{path, field.Number(number)})
}
