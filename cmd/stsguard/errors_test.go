package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABadFlagIsNamedWithWhatWasExpected(t *testing.T) {
	notKubeconfig := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(notKubeconfig, []byte("apiVersion: stsguard.io/v1alpha1\nkind: Config"), 0o600))
	for args, expected := range map[string]string{
		"wait db --timeout=soon":             `--timeout: expected a duration such as 90s, 10m or 24h, and got "soon"`,
		"scan --exit-code=maybe":             `--exit-code: expected true or false, and got "maybe"`,
		"scan -o xml":                        `--output: "xml" is not one of json, yaml, wide, name`,
		"scan -l a=(":                        `--selector: expected labels such as app=db,tier!=test or 'tier in (a,b)', and got "a=("`,
		"serve --log-level=loud":             `--log-level: expected debug, info, warn or error, and got "loud"`,
		"scan --kubeconfig=" + notKubeconfig: notKubeconfig + " is not a kubeconfig: expected YAML with clusters, users and contexts",
	} {
		require.EqualError(t, newRoot("stsguard", strings.Fields(args)).Execute(), expected)
	}
}
