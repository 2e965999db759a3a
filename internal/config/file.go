package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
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
	Overrides  overrideKeys   `yaml:"overrides"`
	Monitor    monitorKeys    `yaml:"monitor"`
	Conflicts  conflictKeys   `yaml:"conflicts"`
}

type overrideKeys struct {
	Users              []string         `yaml:"users"`
	Groups             []string         `yaml:"groups"`
	MaxDuration        positiveDuration `yaml:"maxDuration"`
	RestrictNamespaces bool             `yaml:"restrictNamespaces"`
}

type monitorKeys struct {
	Enabled    bool             `yaml:"enabled"`
	HeldAfter  positiveDuration `yaml:"heldAfter"`
	PartlyHeld bool             `yaml:"partlyHeld"`
}

type conflictKeys struct {
	Window            positiveDuration `yaml:"window"`
	LoopThreshold     int              `yaml:"loopThreshold"`
	TugOfWarThreshold int              `yaml:"tugOfWarThreshold"`
}

func defaults() *file {
	return &file{
		APIVersion: apiVersion,
		Kind:       kind,
		Mode:       Enforce,
		Deletion:   DenyDeletion,
		Monitor:    monitorKeys{Enabled: true, PartlyHeld: true, HeldAfter: positiveDuration(10 * time.Minute)},
		Conflicts:  conflictKeys{Window: positiveDuration(10 * time.Minute), LoopThreshold: 20, TugOfWarThreshold: 3},
	}
}

type positiveDuration time.Duration

// UnmarshalYAML implements yaml.Unmarshaler. As text, a bare number would pass for nanoseconds.
func (d *positiveDuration) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := time.ParseDuration(node.Value)
	if err != nil {
		return fmt.Errorf("%q is not a duration such as 10m", node.Value)
	}
	*d = positiveDuration(parsed)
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
		return nil, keys.explain(err, reflect.TypeOf(given))
	}
	if key, err := given.validate(keys); err != nil {
		return nil, keys.errorAt(key, err.Error())
	}
	return given, nil
}

func onlyDocument(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%w. It must be YAML alone, with no code fence or prompt, and with plain spaces in place of tabs and non-breaking ones", located(data, err))
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document; the config is one", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// located puts the line in front of the parser's message. A bad byte has an offset and no line.
func located(data []byte, err error) error {
	failure, hasPlace := errors.AsType[*yaml.LoadError](err)
	if !hasPlace {
		return err
	}
	return fmt.Errorf("line %d: %s", cmp.Or(failure.Mark.Line, text.LineAt(data, failure.Mark.Index)), text.Line(failure.Message))
}
