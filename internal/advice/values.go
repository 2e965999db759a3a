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

// lacksListItem reports whether the path leads through a list item that was not found in the owner.
func (v assignment) lacksListItem() bool {
	return slices.ContainsFunc(v.path, func(step owner.Step) bool { return step.Key == "" && step.Index < 0 })
}

// patchers covers the settings whose values cannot hold a secret, and so may be printed.
// Each function returns what to put into the owner for a change, or nil if that is not known.
var patchers = map[workload.SettingType]func(*adviser, owner.Location, field.Change) []assignment{
	workload.Replicas:  (*adviser).countValues,
	workload.Image:     (*adviser).imageValues,
	workload.Resources: (*adviser).quantityValues,
}

// countValues gives nothing where one field counts the pods of several workloads, as a patch would scale every shard.
func (a *adviser) countValues(location owner.Location, change field.Change) []assignment {
	sharing := 0
	for _, other := range a.ties.Tree.Workloads {
		if slices.Equal(other.Location(workload.Setting{Type: workload.Replicas}).Path, location.Path) {
			sharing++
		}
	}
	if sharing > 1 {
		a.remark("That count is about %s, not this one alone.", text.Count(sharing, a.ties.Workload.Kind.Name))
		return nil
	}
	if change.Removed() || a.ties.Component.Scaling == config.SetPerReplica {
		return nil
	}
	return []assignment{{location.Path, change.New}}
}

func (a *adviser) quantityValues(location owner.Location, change field.Change) []assignment {
	side, name := change.Path.Name(len(change.Path)-2), change.Path.Name(len(change.Path)-1) // as in limits, cpu
	switch allowed := a.ties.Component.ResourceNames; {
	case !finding.IsQuantity(change.Path):
		return nil
	case allowed != nil && !slices.Contains(allowed, name):
		a.remark("The %s takes no %s.", a.kind, finding.Name(name))
		return nil
	case location.Path.InList() && a.owner.At(location.Path) == nil:
		return nil // this version of the operator may have no resources in that list item
	}
	return []assignment{{location.Path.Below(side, name), change.New}}
}

// imageValues writes an image in the owner's form. For db:2.0 that may be {image: db:2.0},
// {repository: db, tag: "2.0"} or {version: "2.0"}.
func (a *adviser) imageValues(location owner.Location, change field.Change) []assignment {
	fromOperator := image.Parse(a.values.Given(change.Path).Text())
	inOwner := image.Parse(a.owner.At(location.Path).Value())
	wanted := image.Parse(change.New.Text())

	// Where the owner has a version and no image, a new tag is a new version.
	version := cmp.Or(a.owner.At(location.Tag).Value(), a.owner.At(location.Fallback).Value())
	hasVersionAlone := inOwner.Repository == "" && version != ""
	takesVersion := location.Path == nil || hasVersionAlone
	if takesVersion && wanted.SameRepository(fromOperator) && wanted.Digest == "" {
		return a.versionValues(location, wanted.Tag, fromOperator.Tag)
	}

	// If the operator turns db into mirror.example.com/db, the owner must get the image without that registry.
	if fromOperator.Mirrors(inOwner) {
		registry := strings.TrimSuffix(fromOperator.Repository, inOwner.Repository)
		repository, isInRegistry := strings.CutPrefix(wanted.Repository, registry)
		if !isInRegistry {
			return nil
		}
		wanted.Repository = repository
	}
	needsTag := location.Tag != nil || location.Version != nil
	hasPlainTag := wanted.Tag != "" && wanted.Digest == ""
	switch {
	case location.Path == nil, wanted.Repository == "", needsTag && !hasPlainTag:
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

// versionValues gives nothing for a tag that no version leads to. If the operator turns version 1.0
// into the tag 1.0-alpine, then 2.0-alpine gives version 2.0, and 2.0-debian gives nothing.
func (a *adviser) versionValues(location owner.Location, tag, operatorsTag string) []assignment {
	path := location.Tag
	if path == nil {
		path = location.Fallback
	}
	version := a.asVersion(path, tag)
	if image.VersionOf(tag).Number == "" || image.Respell(version, operatorsTag) != tag {
		return nil
	}
	return a.withTag(nil, path, version)
}

// asVersion spells a tag like the owner's current version. If the owner has v1.0, the tag 2.0-alpine gives v2.0.
func (a *adviser) asVersion(path owner.Path, tag string) string {
	wanted, current := image.VersionOf(tag), image.VersionOf(a.owner.At(path).Value())
	switch {
	case wanted.Number == "", current.Number == "":
		return tag
	case current.Suffix == "":
		wanted.Suffix = ""
	}
	return current.Prefix + wanted.Number + wanted.Suffix
}

// withTag keeps the field's type, which the owner's schema fixes. If the owner has the number 16,
// the tag 17 gives a number, and the tag 17.1 gives no patch at all.
func (a *adviser) withTag(values []assignment, path owner.Path, tag string) []assignment {
	if !a.owner.At(path).IsNumber() {
		return append(values, assignment{path, field.String(tag)})
	}
	number, err := strconv.ParseInt(tag, 10, 64)
	if err != nil {
		return nil
	}
	return append(values, assignment{path, field.Number(number)})
}
