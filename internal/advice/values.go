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
	"github.com/stsguard/stsguard/internal/workload"
)

// assignment is a value for a field of the owner. A nil value removes the field.
type assignment struct {
	path  owner.Path
	value *field.Node
}

// patchers has the kinds of setting whose values may be printed. Each returns
// what to put into the owner for a change, or nil if that is not known.
var patchers = map[workload.SettingType]func(*adviser, owner.Location, field.Change) []assignment{
	workload.Replicas:  (*adviser).countValues,
	workload.Image:     (*adviser).imageValues,
	workload.Resources: (*adviser).quantityValues,
}

func (a *adviser) countValues(location owner.Location, change field.Change) []assignment {
	sharing := slices.DeleteFunc(slices.Clone(a.Tree.Workloads), func(other *owner.Ties) bool {
		return !slices.Equal(other.Location(workload.Setting{Type: workload.Replicas}).Path, location.Path)
	})
	if len(sharing) > 1 {
		a.remark("That count is about %s, not this one alone.", text.Count(len(sharing), a.Workload.Kind.Name))
		return nil
	}
	if change.Removed() || a.Component.Scaling == config.SetPerReplica {
		return nil
	}
	return []assignment{{location.Path, change.New}}
}

func (a *adviser) quantityValues(location owner.Location, change field.Change) []assignment {
	side, name := change.Path.Name(len(change.Path)-2), change.Path.Name(len(change.Path)-1)
	switch {
	case !finding.IsQuantity(change.Path):
	case a.Component.ResourceNames != nil && !slices.Contains(a.Component.ResourceNames, name):
		a.remark("The %s takes no %s.", a.kind, finding.Name(name))
	// In a list item, a block that is not there may be one that this release of the operator does not know.
	case !location.Path.InList() || a.owner.At(location.Path) != nil:
		return []assignment{{location.Path.Below(side, name), change.New}}
	}
	return nil
}

func (a *adviser) imageValues(location owner.Location, change field.Change) []assignment {
	value := a.values.Given(change.Path)
	given, wanted, inOwner := image.Parse(value.Text()), image.Parse(change.New.Text()), image.Parse(a.owner.At(location.Path).Value())

	// Where the owner has a version and no image, a new tag is a new version.
	hasVersionAlone := location.Path == nil || inOwner.Repository == "" && cmp.Or(a.owner.At(location.Tag).Value(), a.owner.At(location.Fallback).Value()) != ""
	if hasVersionAlone && wanted.SameRepository(given) && wanted.Digest == "" {
		return a.versionValues(location, wanted.Tag, given.Tag)
	}

	// A registry that the operator puts in front is not the owner's to hold.
	behindRegistry := true
	if given.Mirrors(inOwner) {
		wanted.Repository, behindRegistry = strings.CutPrefix(wanted.Repository, strings.TrimSuffix(given.Repository, inOwner.Repository))
	}
	needsTag := location.Tag != nil || location.Version != nil
	switch {
	case location.Path == nil, wanted.Repository == "", !behindRegistry, needsTag && (wanted.Tag == "" || wanted.Digest != ""):
		return nil
	case location.Tag != nil:
		return a.withTag([]assignment{{location.Path, field.String(wanted.Repository)}}, location.Tag, wanted.Tag)
	}
	values := []assignment{{location.Path, field.String(wanted.String())}}
	if location.Unsets != nil {
		values = append(values, assignment{location.Unsets, nil})
	}
	if location.Version != nil {
		return a.withTag(values, location.Version, a.asVersion(location.Version, wanted.Tag))
	}
	return values
}

// versionValues gives nothing for a tag that the operator would not make of any version.
func (a *adviser) versionValues(location owner.Location, tag, givenTag string) []assignment {
	path := location.Tag
	if path == nil {
		path = location.Fallback
	}
	version := a.asVersion(path, tag)
	if image.VersionOf(tag).Number == "" || image.Respell(version, givenTag) != tag {
		return nil
	}
	return a.withTag(nil, path, version)
}

// asVersion spells a tag as the owner spells the version that it has now.
func (a *adviser) asVersion(path owner.Path, tag string) string {
	own, current := image.VersionOf(tag), image.VersionOf(a.owner.At(path).Value())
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
	if current := a.owner.At(path); !current.IsNumber() {
		return append(values, assignment{path, field.String(tag)})
	}
	number, err := strconv.ParseInt(tag, 10, 64)
	if err != nil {
		return nil
	}
	return append(values, assignment{path, field.Number(number)})
}
