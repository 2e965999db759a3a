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
	"strings"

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
	// impliedKind is that of the typed list which the document was an item of.
	impliedKind string
}

var kindLine = regexp.MustCompile(`(?m)^kind:`)

// split decodes as kubectl and Helm do, so that no means false.
func split(data []byte) ([]document, error) {
	if json.Valid(data) {
		return []document{{line: 1, json: data}}, nil // the readers below would each make a copy
	}
	var documents []document
	parts := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	d := decoder{room: maxExpandedBytes}
	for line := 1; ; {
		part, err := parts.Read()
		switch {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, fmt.Errorf("line %d: the document that starts here ends in a --- with text after it", line)
		}

		// The last of a repeated key counts, so the first object would be lost.
		if kinds := kindLine.FindAllIndex(part, 2); len(kinds) > 1 {
			second := line - 1 + text.LineAt(part, kinds[1][0])
			return nil, fmt.Errorf("line %d: kind is repeated; put --- between two objects", second)
		}
		decoded, err := d.decodeDocument(excerpt{line, part})
		if err != nil {
			return nil, err
		}
		documents = append(documents, decoded...)
		line += bytes.Count(part, []byte("\n")) + 1
	}
}

// decoder decodes the parts of one file.
type decoder struct {
	// room is how many bytes the file may still expand to.
	room int
}

// errUnknownAnchor is also what an item gives that has an alias of something in another item.
var errUnknownAnchor = errors.New("in the document that starts here: an alias has no anchor")

func (d *decoder) decodeDocument(whole excerpt) ([]document, error) {
	room := d.room
	documents, err := d.decodeList(whole)
	if errors.Is(err, errNotByItem) || errors.Is(err, errUnknownAnchor) {
		d.room = room
		return d.decode(whole)
	}
	return documents, err
}

func (d *decoder) decode(part excerpt) ([]document, error) {
	d.room -= expandedSize(part.text)
	if d.room < 0 {
		const format = "line %d: larger than the limit of %d MiB once aliases are expanded"
		return nil, fmt.Errorf(format, part.line, maxExpandedBytes>>20)
	}
	var documents []document
	values := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(part.text), len(part.text))
	for {
		var raw json.RawMessage
		switch err := values.Decode(&raw); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, syntaxError(part.text, part.line, err)
		}
		documents = append(documents, document{line: part.line, json: raw})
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
	if strings.Contains(err.Error(), "yaml: unknown anchor") {
		return fmt.Errorf("line %d: %w", firstLine, errUnknownAnchor)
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
