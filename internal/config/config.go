// Package config reads and checks the configuration file.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/stsguard/stsguard/internal/policy"
	"github.com/stsguard/stsguard/internal/profile"
	"github.com/stsguard/stsguard/internal/text"
)

const (
	apiVersion = "stsguard.io/v1alpha1"
	kind       = "Config"
	// maxBytes is what a ConfigMap holds.
	maxBytes = 1 << 20
)

// Config is the content of the file, with defaults filled in.
type Config struct {
	APIVersion string            `yaml:"apiVersion"`
	Kind       string            `yaml:"kind"`
	Mode       policy.Mode       `yaml:"mode"`
	Operators  []profile.Profile `yaml:"operators"`
	Exemptions policy.Exemptions `yaml:"exemptions"`
	Monitor    Monitor           `yaml:"monitor"`
	Conflicts  Conflicts         `yaml:"conflicts"`

	// Catalog is the built-in profiles with Operators laid over them.
	Catalog *profile.Catalog `yaml:"-"`
}

// Monitor configures the held-rollout monitor.
type Monitor struct {
	Enabled   bool          `yaml:"enabled"`
	HeldAfter time.Duration `yaml:"heldAfter"`
}

// Conflicts says how much repetition makes a loop.
type Conflicts struct {
	Window            time.Duration `yaml:"window"`
	LoopThreshold     int           `yaml:"loopThreshold"`
	TugOfWarThreshold int           `yaml:"tugOfWarThreshold"`
}

// Load reads a config file. The empty path gives the defaults.
func Load(path string) (*Config, error) {
	if path == "" {
		return Read(bytes.NewReader(nil))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	defer file.Close()
	config, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("config %s: %w", path, err)
	}
	return config, nil
}

// Read reads a config.
func Read(r io.Reader) (*Config, error) {
	data, err := text.ReadFile(r, maxBytes)
	if err != nil {
		return nil, err
	}
	config, err := parse(data)
	if err != nil {
		return nil, err
	}
	profiles, err := builtinProfiles()
	if err != nil {
		return nil, err
	}
	config.Catalog = profile.NewCatalog(append(profiles, config.Operators...))
	return config, nil
}

func builtinProfiles() ([]profile.Profile, error) {
	var profiles []profile.Profile
	err := fs.WalkDir(profile.Builtin(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(profile.Builtin(), path)
		if err != nil {
			return err
		}
		config, err := parse(data)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		profiles = append(profiles, config.Operators...)
		return nil
	})
	return profiles, err
}

func parse(data []byte) (*Config, error) {
	config := &Config{
		APIVersion: apiVersion,
		Kind:       kind,
		Mode:       policy.Enforce,
		Monitor:    Monitor{Enabled: true, HeldAfter: 10 * time.Minute},
		Conflicts:  Conflicts{Window: 10 * time.Minute, LoopThreshold: 20, TugOfWarThreshold: 3},
	}
	root, err := onlyDocument(data)
	if err != nil || root == nil {
		return config, err
	}
	keys := keyChecker{lines: map[string]int{}}
	if err := keys.check(root, config); err != nil {
		return nil, err
	}
	if err := root.Decode(config); err != nil {
		return nil, text.YAMLError(data, err)
	}
	if key, err := config.validate(); err != nil {
		return nil, keyError(keys.lineOf(key), key, err)
	}
	return config, nil
}

func onlyDocument(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, text.YAMLError(data, err)
		case len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document; the config is one", document.Line)
		default:
			root = document.Content[0]
		}
	}
}
