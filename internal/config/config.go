// Package config reads the configuration file, and turns it into the rules' own types.
package config

import (
	"bytes"
	"embed"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/stsguard/stsguard/internal/kube/text"
)

// maxBytes is what a ConfigMap holds.
const maxBytes = 1 << 20

// Config is the content of the file, with defaults filled in.
type Config struct {
	Settings
	Monitor   Monitor
	Conflicts Thresholds
}

// Monitor configures the monitor of held rollouts.
type Monitor struct {
	Enabled   bool          `yaml:"enabled"`
	HeldAfter time.Duration `yaml:"heldAfter"`
	// PartlyHeld counts a partition that holds only some pods as a stall too.
	PartlyHeld bool `yaml:"partlyHeld"`
}

// Thresholds says how many conflicts within the window make a loop or a tug of war.
type Thresholds struct {
	Window   time.Duration `yaml:"window"`
	Loop     int           `yaml:"loopThreshold"`
	TugOfWar int           `yaml:"tugOfWarThreshold"`
}

// Load reads a config file. The empty path gives the defaults.
func Load(path string) (*Config, error) {
	if path == "" {
		return Read(bytes.NewReader(nil))
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	defer opened.Close()
	config, err := Read(opened)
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
	given, err := parse(data)
	if err != nil {
		return nil, err
	}
	profiles, err := builtinProfiles()
	if err != nil {
		return nil, err
	}
	catalog := NewCatalog(slices.Concat(profiles, given.Operators))
	catalog.workloads = given.Workloads
	settings := Settings{
		Mode: given.Mode, Deletion: given.Deletion, Exemptions: given.Exemptions, Overrides: given.Overrides,
		Catalog: catalog,
	}
	return &Config{Settings: settings, Monitor: given.Monitor, Conflicts: given.Conflicts}, nil
}

// builtinFiles has the shipped profiles, as config files.
//
//go:embed builtin/*.yaml
var builtinFiles embed.FS

var builtinProfiles = sync.OnceValues(func() ([]Profile, error) {
	// What is embedded can always be read.
	entries, _ := builtinFiles.ReadDir("builtin")
	var profiles []Profile
	for _, entry := range entries {
		data, _ := builtinFiles.ReadFile("builtin/" + entry.Name())
		builtin, err := parse(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		profiles = append(profiles, builtin.Operators...)
	}
	return profiles, nil
})
