package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/stsguard/stsguard/internal/kube/text"
)

const (
	apiVersion = "stsguard.io/v1alpha1"
	kind       = "Config"
)

// file is the format stsguard.io/v1alpha1.
type file struct {
	APIVersion string         `yaml:"apiVersion"`
	Kind       string         `yaml:"kind"`
	Mode       Mode           `yaml:"mode"`
	Deletion   Deletion       `yaml:"deletion"`
	Workloads  []WorkloadKind `yaml:"workloads"`
	Operators  []Profile      `yaml:"operators"`
	Exemptions Exemptions     `yaml:"exemptions"`
	Overrides  OverrideLimits `yaml:"overrides"`
	Monitor    Monitor        `yaml:"monitor"`
	Conflicts  Thresholds     `yaml:"conflicts"`
}

func defaults() *file {
	return &file{
		APIVersion: apiVersion,
		Kind:       kind,
		Mode:       Enforce,
		Deletion:   DenyDeletion,
		Monitor:    Monitor{Enabled: true, PartlyHeld: true, HeldAfter: 10 * time.Minute},
		Conflicts:  Thresholds{Window: 10 * time.Minute, Loop: 20, TugOfWar: 3},
	}
}

// setOneOf decodes a key that takes one of a few words.
func setOneOf[T ~string](into *T, given []byte, words ...T) error {
	if !slices.Contains(words, T(given)) {
		list := text.Fold(words, math.MaxInt, func(word T) string { return string(word) })
		return fmt.Errorf("%q is not one of %s", given, list)
	}
	*into = T(given)
	return nil
}

func parse(data []byte) (*file, error) {
	root, err := onlyDocument(data)
	if err != nil || root == nil {
		return defaults(), err
	}
	return decode(root, keysOf(root))
}

func decode(root *yaml.Node, keys keys) (*file, error) {
	given := defaults()
	if err := root.Load(given, yaml.WithKnownFields()); err != nil {
		return nil, keys.explain(err, reflect.TypeFor[file]())
	}
	return given, given.validate(keys)
}

func onlyDocument(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%w. It must be YAML alone, with no code fence or prompt, "+
				"and with plain spaces in place of tabs and non-breaking ones", withLine(data, err))
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document; the config is one", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// withLine puts the line in front of the parser's message. For a bad byte the parser gives only an offset.
func withLine(data []byte, err error) error {
	failure, hasPlace := errors.AsType[*yaml.LoadError](err)
	if !hasPlace {
		return err
	}
	line := cmp.Or(failure.Mark.Line, text.LineAt(data, failure.Mark.Index))
	return fmt.Errorf("line %d: %s", line, text.Line(failure.Message))
}
