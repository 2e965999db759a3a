package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v4"

	"github.com/stsguard/stsguard/internal/kube/text"
)

const (
	// maxExpandedBytes bounds a file once its aliases are written out.
	maxExpandedBytes = 2 * maxBytes
	// maxMappingKeys keeps the library's quadratic search for repeated keys quick.
	maxMappingKeys = 10_000
)

func splitYAML(data []byte) ([]document, error) {
	var documents []document
	limits := yamlLimits{anchors: map[*yaml.Node]extent{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, text.YAMLError(data, err)
		}
		if _, err := limits.measure(&root, 0); err != nil {
			return nil, err
		}
		dropRepeatedKeys(&root)
		var value any
		if err := root.Decode(&value); err != nil {
			return nil, text.YAMLError(data, err)
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, fmt.Errorf("line %d: not a Kubernetes object", root.Line)
		}
		documents = append(documents, document{root.Line, encoded})
	}
}

// extent is a node's size and height with its aliases written out.
type extent struct{ bytes, height int }

type yamlLimits struct {
	total   int
	anchors map[*yaml.Node]extent
}

// measure checks the limits without expanding anything. On the way it marks
// keys and times as strings, which is what they are in JSON.
func (l *yamlLimits) measure(node *yaml.Node, depth int) (extent, error) {
	const overhead = 8
	size := extent{bytes: len(node.Value) + overhead}
	if node.Kind == yaml.AliasNode {
		var measured bool
		size, measured = l.anchors[node.Alias]
		if !measured {
			return size, fmt.Errorf("line %d: an alias inside its own anchor", node.Line)
		}
	}
	l.total += size.bytes
	switch {
	case l.total > maxExpandedBytes:
		return size, fmt.Errorf("line %d: larger than the limit of %d MiB once aliases are expanded", node.Line, maxExpandedBytes>>20)
	case depth+size.height > maxDepth:
		return size, fmt.Errorf("line %d: nested deeper than the limit of %d", node.Line, maxDepth)
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*maxMappingKeys:
		return size, fmt.Errorf("line %d: more than the limit of %d keys in one mapping", node.Line, maxMappingKeys)
	}
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge"
		if child.Kind == yaml.ScalarNode && (isKey || child.Tag == "!!timestamp") {
			child.Tag = "!!str"
		}
		inner, err := l.measure(child, depth+1)
		if err != nil {
			return size, err
		}
		size = extent{size.bytes + inner.bytes, max(size.height, inner.height+1)}
	}
	if node.Anchor != "" {
		l.anchors[node] = size
	}
	return size, nil
}

// dropRepeatedKeys keeps the last of each, as Kubernetes does with what a chart renders. A second kind at
// the top stays an error: that is two objects with no --- between them, and the first would be lost.
func dropRepeatedKeys(document *yaml.Node) {
	for _, top := range document.Content {
		keepLast(top, "kind")
	}
}

func keepLast(node *yaml.Node, except string) {
	for _, child := range node.Content {
		keepLast(child, "")
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	last := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		last[node.Content[i].Value] = i
	}
	var kept []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		if key := node.Content[i]; last[key.Value] == i || key.Value == except || key.Tag == "!!merge" {
			kept = append(kept, key, node.Content[i+1])
		}
	}
	node.Content = kept
}
