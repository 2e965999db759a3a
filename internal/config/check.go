package config

import (
	"cmp"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/stsguard/stsguard/internal/kube/text"
)

// Check loads a config as Read does, and returns warnings about what loads but cannot work.
func Check(r io.Reader) ([]string, error) {
	return check(r, func(root *yaml.Node) (*yaml.Node, error) { return root, nil })
}

// CheckValues is Check for a values file of the chart. The lines are those of that file.
func CheckValues(r io.Reader) ([]string, error) { return check(r, configInValues) }

func check(r io.Reader, configIn func(*yaml.Node) (*yaml.Node, error)) ([]string, error) {
	data, err := text.ReadFile(r, maxBytes)
	if err != nil {
		return nil, err
	}
	root, err := onlyDocument(data)
	if err != nil || root == nil {
		return nil, err
	}
	root, err = configIn(root)
	if err != nil {
		return nil, err
	}
	keys := keysOf(root)
	given, err := decode(root, keys)
	if err != nil {
		return nil, err
	}
	builtin, err := builtinProfiles()
	return given.warnings(keys, builtin), err
}

// configInValues puts the config together as the chart does: from mode, and all that is under config.
func configInValues(root *yaml.Node) (*yaml.Node, error) {
	var values struct {
		Mode   yaml.Node `yaml:"mode"`
		Config yaml.Node `yaml:"config"`
	}
	given := keysOf(root)
	if err := root.Load(&values); err != nil {
		return nil, given.explain(err, reflect.TypeOf(values))
	}
	config := cmp.Or(values.Config.Alias, &values.Config)
	for _, name := range []string{"apiVersion", "kind", "mode"} {
		if given.has("config." + name) {
			return nil, given.errorAt("config."+name, "is the chart's to set; mode is a value of its own")
		}
	}
	switch {
	case given.has("kind"), given.has("apiVersion"):
		return nil, errors.New("this is a Kubernetes object or a config file, and no values file; " +
			"of a HelmRelease, pass only what is under spec.values")
	case given.has("stsguard"):
		return nil, given.errorAt("stsguard", "these are a parent chart's values; pass only what is under this key")
	case len(root.Content) > 0 && !slices.ContainsFunc(chartKeys, given.has):
		return nil, errors.New("it has none of the chart's keys, such as mode and config; " +
			"pass only the values of the stsguard chart")
	case config.IsZero() || isNull(config):
		config = &yaml.Node{Kind: yaml.MappingNode, Line: root.Line}
	case config.Kind != yaml.MappingNode:
		return nil, given.errorAt("config", "must be a map of the config file's keys")
	}
	// The chart takes an empty mode for the default, and false for an unquoted off.
	mode := &values.Mode
	isEmptyOrOff := mode.Kind == yaml.ScalarNode && slices.Contains([]string{"", "false"}, mode.Value)
	if !mode.IsZero() && !isEmptyOrOff {
		config.Content = append(config.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "mode", Line: mode.Line}, mode)
	}
	for _, key := range keysOf(config) {
		isOperatorMode := strings.HasPrefix(key.path, "operators[") && strings.HasSuffix(key.path, "].mode")
		if isOperatorMode && key.value.Value == "false" {
			key.value.SetString(string(Off))
		}
	}
	return config, nil
}

// chartKeys are the top-level keys of the chart's values.
var chartKeys = strings.Fields(`global enabled mode config nameOverride fullnameOverride commonLabels image
	imagePullSecrets webhook ownerWarnings rolloutChecks secretConflicts certificate rbac serviceAccount networkPolicy
	replicas podDisruptionBudget ports service hostNetwork shutdownDelaySeconds logLevel resources podSecurityContext
	securityContext extraEnv extraArgs podAnnotations podLabels priorityClassName nodeSelector tolerations affinity
	monitoring`)
