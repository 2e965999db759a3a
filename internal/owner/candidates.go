package owner

import (
	"slices"
	"strings"
	"sync"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
)

// spec is what was kept of an owner, opened. It is not safe for concurrent use.
type spec struct {
	root       *field.Node
	candidates func() map[*Kind][]candidate
	// words are those of the candidates' paths.
	words func() map[string]bool
}

func (s Snapshot) open() *spec {
	opened := &spec{root: field.NewNode(s.settings)}
	opened.candidates = sync.OnceValue(func() map[*Kind][]candidate {
		byKind := map[*Kind][]candidate{}
		for _, c := range opened.search(nil, opened.root.Get("spec"), Path{{Key: "spec"}}) {
			c.stepWords = c.path.stepWords()
			byKind[c.kind] = append(byKind[c.kind], c)
		}
		return byKind
	})
	opened.words = sync.OnceValue(opened.findWords)
	return opened
}

// At returns the owner's value at a path, as far as it was kept.
func (s *spec) At(path Path) *field.Node {
	if len(path) == 0 {
		return nil
	}
	node := s.root
	for _, step := range path {
		node, _ = step.in(node)
	}
	return node
}

// candidate is a field of the owner with the name and the shape of a setting.
type candidate struct {
	kind *Kind
	// tag is set for a repository whose version is kept apart.
	path, tag Path
	// stepWords has the words of each step's key or name.
	stepWords [][]string
}

func (s *spec) search(found []candidate, node *field.Node, path Path) []candidate {
	for index, item := range node.Items {
		found = s.search(found, item, append(slices.Clip(path), itemStep(index, item)))
	}
	if len(quantityKeys(node)) > 0 {
		found = append(found, candidate{kind: Resources, path: path})
	}
	for key, member := range node.Members {
		switch kind := kindOf(path.lastKey(), key, member); {
		case kind == nil:
			found = s.search(found, member, path.Below(key))
		case kind == Image && !image.Parse(member.Text()).IsPinned():
			found = append(found, candidate{kind: Image, path: path.Below(key), tag: s.nearestTag(path)})
		case kind != Resources:
			found = append(found, candidate{kind: kind, path: path.Below(key)})
		}
	}
	return found
}

// nearestTag returns the version that stands nearest to a repository, or nil.
func (s *spec) nearestTag(parent Path) Path {
	for end := len(parent); end > 0; end-- {
		for _, key := range []string{"tag", "imageTag", "version"} {
			if path := parent[:end].Below(key); s.At(path).Text() != "" {
				return path
			}
		}
	}
	return nil
}

// mentions reports whether any candidate's path has a word of a name.
func (s *spec) mentions(name string) bool {
	known := s.words()
	for word := range wordsIn(name) {
		if known[word] {
			return true
		}
	}
	return known[strings.ToLower(name)]
}

func (s *spec) findWords() map[string]bool {
	known := map[string]bool{}
	for _, candidates := range s.candidates() {
		for _, c := range candidates {
			for i, step := range c.path {
				known[strings.ToLower(step.Key)] = true
				for _, word := range c.stepWords[i] {
					known[word] = true
				}
			}
		}
	}
	return known
}
