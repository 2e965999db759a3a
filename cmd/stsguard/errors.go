package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/clientcmd"
)

// expectedValues is by the type of a flag, or else its name. The flags of our own types word their own errors.
var expectedValues = map[string]string{
	"duration":  "a duration such as 90s, 10m or 24h",
	"bool":      "true or false",
	"int":       "a whole number",
	"log-level": "debug, info, warn or error",
}

func plainFlagError(_ *cobra.Command, err error) error {
	invalid, isBadValue := errors.AsType[*pflag.InvalidValueError](err)
	if !isBadValue {
		return err
	}
	flag := invalid.GetFlag()
	expected := cmp.Or(expectedValues[flag.Value.Type()], expectedValues[flag.Name])
	if expected == "" {
		return fmt.Errorf("--%s: %w", flag.Name, invalid.Unwrap())
	}
	return fmt.Errorf("--%s: expected %s, and got %q", flag.Name, expected, invalid.GetValue())
}

// plainKubeconfigError names the file that is at fault, if one is. The library's message would quote Go source.
func plainKubeconfigError(err error, files ...string) error {
	for _, file := range files {
		_, loadErr := clientcmd.LoadFromFile(file)
		_, isUnreadable := errors.AsType[*fs.PathError](loadErr)
		if loadErr != nil && !isUnreadable {
			return fmt.Errorf("%s is not a kubeconfig: expected YAML with clusters, users and contexts", file)
		}
	}
	return err
}

// selector is a flag that refuses what is no label selector, before a parser or the API server does in its own words.
type selector string

func (s *selector) Set(value string) error {
	if _, err := labels.Parse(value); err != nil {
		return fmt.Errorf("expected labels such as app=db,tier!=test or 'tier in (a,b)', and got %q", value)
	}
	*s = selector(value)
	return nil
}

func (s *selector) String() string { return string(*s) }

func (*selector) Type() string { return "string" }
