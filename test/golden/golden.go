// Package golden compares output with files, which make golden rewrites.
package golden

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// Check fails unless the file has exactly this content.
func Check(t *testing.T, path, actual string) {
	t.Helper()
	if os.Getenv("UPDATE_GOLDEN") != "" {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, []byte(actual), 0o600))
	}
	expected, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(expected), actual, "%s is stale; make golden rewrites it", path)
}

// Steady replaces the times and UIDs that differ from run to run.
func Steady(output string) string {
	output = regexp.MustCompile(`20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ`).ReplaceAllString(output, "YYYY-MM-DDThh:mm:ssZ")
	return regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`).ReplaceAllString(output, "UID")
}
