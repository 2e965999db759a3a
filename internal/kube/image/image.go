// Package image reads and compares the names of container images.
package image

import (
	_ "crypto/sha256" // the library takes only digests whose hash is linked in
	"path"
	"regexp"
	"strings"

	"github.com/distribution/reference"
)

// Name is an image as it was written, with no default filled in. The zero Name is no image.
type Name struct{ Repository, Tag, Digest string }

// Parse returns the zero Name for a text that is no image reference.
func Parse(text string) Name {
	parsed, err := reference.Parse(text)
	named, isNamed := parsed.(reference.Named)
	if err != nil || !isNamed {
		return Name{}
	}
	name := Name{Repository: named.Name()}
	if tagged, ok := parsed.(reference.Tagged); ok {
		name.Tag = tagged.Tag()
	}
	if digested, ok := parsed.(reference.Digested); ok {
		name.Digest = digested.Digest().String()
	}
	return name
}

func (n Name) String() string {
	text := n.Repository
	if n.Tag != "" {
		text += ":" + n.Tag
	}
	if n.Digest != "" {
		text += "@" + n.Digest
	}
	return text
}

// IsPinned reports whether the name has a tag or a digest.
func (n Name) IsPinned() bool { return n.Tag != "" || n.Digest != "" }

// SameRepository compares registry and repository, after the defaults docker.io and library.
func (n Name) SameRepository(other Name) bool {
	if n.Repository == other.Repository {
		return n.Repository != ""
	}
	if path.Base(n.Repository) != path.Base(other.Repository) {
		return false
	}
	own, ownErr := reference.ParseNormalizedNamed(n.Repository)
	others, othersErr := reference.ParseNormalizedNamed(other.Repository)
	return ownErr == nil && othersErr == nil && own.Name() == others.Name()
}

// HostAndPath splits the repository, with the defaults docker.io and library filled in.
func (n Name) HostAndPath() (host, repositoryPath string) {
	named, err := reference.ParseNormalizedNamed(n.Repository)
	if err != nil {
		return "", n.Repository
	}
	return reference.Domain(named), reference.Path(named)
}

// Mirrors reports whether the repository is the other one with a registry put in front.
func (n Name) Mirrors(other Name) bool {
	return other.Repository != "" && strings.HasSuffix(n.Repository, "/"+other.Repository)
}

// Equal reports whether both names are one image, after the usual defaults.
func (n Name) Equal(other Name) bool {
	return n.SameRepository(other) && n.Digest == other.Digest && n.tagOrDefault() == other.tagOrDefault()
}

func (n Name) tagOrDefault() string {
	if n.IsPinned() {
		return n.Tag
	}
	return "latest"
}

var tagPattern = regexp.MustCompile("^" + reference.TagRegexp.String() + "$")

// IsTag reports whether a text can be an image's tag.
func IsTag(text string) bool { return tagPattern.MatchString(text) }
