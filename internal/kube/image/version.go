package image

import (
	"cmp"
	"regexp"
	"strings"
)

// Version is a tag such as v8.4.1-ubi, in its parts. Number is empty for any other tag.
type Version struct{ Prefix, Number, Suffix string }

var versionPattern = regexp.MustCompile(`^(v?)(\d+(?:\.\d+)*)([-_].*)?$`)

// VersionOf splits a tag.
func VersionOf(tag string) Version {
	parts := versionPattern.FindStringSubmatch(tag)
	if parts == nil {
		return Version{}
	}
	return Version{Prefix: parts[1], Number: parts[2], Suffix: parts[3]}
}

// IsFull tells 16.2 from a bare 16, which names a series.
func (v Version) IsFull() bool { return strings.Contains(v.Number, ".") }

// SameForm reports whether two versions have equally many numbers.
func (v Version) SameForm(other Version) bool {
	return v.Number != "" && other.Number != "" && strings.Count(v.Number, ".") == strings.Count(other.Number, ".")
}

// Respell writes a version with the leading v and the suffix that another tag has.
func Respell(version, like string) string {
	own, model := VersionOf(version), VersionOf(like)
	if own.Number == "" || model.Number == "" {
		return version
	}
	return model.Prefix + own.Number + cmp.Or(own.Suffix, model.Suffix)
}
