package explain

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"go.yaml.in/yaml/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/stsguard/stsguard/internal/advice"
)

// document is how one format spells a Result.
type document struct {
	encodeResult func(Result) ([]byte, error)
	encodeItem   func(*advice.Report) ([]byte, error)
	// noItems is the empty list, and the rest is what stands around and between the items of a full one.
	noItems, start, separator, end string
}

var jsonDocument = document{
	encodeResult: func(result Result) ([]byte, error) {
		encoded, err := json.MarshalIndent(result, "", "  ")
		return append(encoded, '\n'), err
	},
	encodeItem: func(item *advice.Report) ([]byte, error) { return json.MarshalIndent(item, "    ", "  ") },
	noItems:    `"items": []`, start: "\"items\": [\n    ", separator: ",\n    ", end: "\n  ]",
}

var yamlDocument = document{
	encodeResult: toYAML[Result],
	encodeItem:   func(item *advice.Report) ([]byte, error) { return toYAML([]*advice.Report{item}) },
	noItems:      "items: []\n", start: "items:\n",
}

// write encodes one item at a time, as the libraries need several times their output in memory.
func (d document) write(to io.Writer, result Result) error {
	items := result.Items
	result.Items = []*advice.Report{}
	frame, err := d.encodeResult(result)
	if err != nil {
		return err
	}
	if len(items) == 0 {
		_, err = to.Write(frame)
		return err
	}

	before, after, _ := bytes.Cut(frame, []byte(d.noItems))
	out := bufio.NewWriter(to)
	lead := string(before) + d.start
	for _, item := range items {
		encoded, err := d.encodeItem(item)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s", lead, encoded)
		lead = d.separator
	}
	fmt.Fprintf(out, "%s%s", d.end, after)
	return out.Flush()
}

// toYAML does not hand the JSON to a YAML parser, as sigs.k8s.io/yaml does. That refuses some control characters.
func toYAML[T any](value T) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var decoded any
	if err := utiljson.Unmarshal(encoded, &decoded); err != nil {
		return nil, err
	}
	return yaml.Marshal(decoded)
}
