// Package config reads the configuration file, and turns it into the rules' own types.
package config

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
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

// Monitor configures the held-rollout monitor.
type Monitor struct {
	Enabled   bool
	HeldAfter time.Duration
	// PartlyHeld counts a partition that holds only some pods as a stall too.
	PartlyHeld bool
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
	return &Config{
		Settings: Settings{
			Mode: given.Mode, Deletion: given.Deletion, Exemptions: given.Exemptions,
			Overrides: OverrideLimits{
				Users: given.Overrides.Users, Groups: given.Overrides.Groups,
				MaxDuration: time.Duration(given.Overrides.MaxDuration), RestrictNamespaces: given.Overrides.RestrictNamespaces,
			},
			Catalog: catalog,
		},
		Monitor: Monitor{Enabled: given.Monitor.Enabled, HeldAfter: time.Duration(given.Monitor.HeldAfter), PartlyHeld: given.Monitor.PartlyHeld},
		Conflicts: Thresholds{
			Window: time.Duration(given.Conflicts.Window), Loop: given.Conflicts.LoopThreshold, TugOfWar: given.Conflicts.TugOfWarThreshold,
		},
	}, nil
}

var builtinProfiles = sync.OnceValues(func() ([]Profile, error) {
	var profiles []Profile
	err := fs.WalkDir(Builtin(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(Builtin(), path)
		if err != nil {
			return err
		}
		builtin, err := parse(data)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		profiles = append(profiles, builtin.Operators...)
		return nil
	})
	return profiles, err
})
