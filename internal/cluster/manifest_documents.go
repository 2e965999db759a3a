package cluster

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v2"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/stsguard/stsguard/internal/kube/text"
)

// maxExpandedBytes bounds a file once its aliases are written out.
const maxExpandedBytes = 2 * maxBytes

// document is one YAML or JSON document, as JSON.
type document struct {
	line int
	json []byte
}

var kindLine = regexp.MustCompile(`(?m)^kind:`)

// split decodes as kubectl and Helm do, so that no means false.
func split(data []byte) ([]document, error) {
	var documents []document
	parts := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for line, room := 1, maxExpandedBytes; ; {
		part, err := parts.Read()
		switch {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, fmt.Errorf("line %d: the document that starts here ends in a --- with text after it", line)
		}

		// The last of a repeated key counts, so the first object would be lost.
		if kinds := kindLine.FindAllIndex(part, 2); len(kinds) > 1 {
			return nil, fmt.Errorf("line %d: kind is repeated; put --- between two objects", line-1+text.LineAt(part, kinds[1][0]))
		}
		if room -= expandedSize(part); room < 0 {
			return nil, fmt.Errorf("line %d: larger than the limit of %d MiB once aliases are expanded", line, maxExpandedBytes>>20)
		}
		for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(part), len(part)); ; {
			var raw json.RawMessage
			if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, syntaxError(part, line, err)
			}
			documents = append(documents, document{line, raw})
		}
		line += bytes.Count(part, []byte("\n")) + 1
	}
}

var (
	locatedError = regexp.MustCompile(`yaml: line (\d+): ([^\n]*)$`)
	plainError   = regexp.MustCompile(`yaml: ([-\w ]+)$`)
)

// syntaxError passes on only the parser's messages that quote no value, as that may be secret.
func syntaxError(part []byte, firstLine int, err error) error {
	if syntax, isJSON := errors.AsType[utilyaml.JSONSyntaxError](err); isJSON {
		return fmt.Errorf("line %d: not valid JSON", firstLine-1+text.LineAt(part, int(syntax.Offset)-1))
	}
	if located := locatedError.FindStringSubmatch(err.Error()); located != nil {
		line, _ := strconv.Atoi(located[1]) // digits alone
		return fmt.Errorf("line %d: %s", firstLine-1+line, located[2])
	}
	if plain := plainError.FindStringSubmatch(err.Error()); plain != nil {
		return fmt.Errorf("line %d: in the document that starts here: %s", firstLine, plain[1])
	}
	return fmt.Errorf("line %d: the document that starts here is not valid YAML or JSON, or is cut off", firstLine)
}

var mayHaveAlias = regexp.MustCompile(`(^|[\s\[{,])\*\w`).Match

// expandedSize measures a document without copying what its aliases stand for.
func expandedSize(part []byte) int {
	var value any
	if !mayHaveAlias(part) || yaml.Unmarshal(part, &value) != nil {
		return len(part)
	}
	return sizeOf(value)
}

func sizeOf(value any) (bytes int) {
	switch value := value.(type) {
	case string:
		return len(value) + 1
	case []any:
		for _, item := range value {
			bytes += sizeOf(item)
		}
	case map[any]any:
		for key, member := range value {
			bytes += sizeOf(key) + sizeOf(member)
		}
	}
	return bytes + 1
}
