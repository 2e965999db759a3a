package explain

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/config"
)

func TestAnyCharacterSurvivesYAML(t *testing.T) {
	reason := "a\x00\x1b[31m\x7f\u0085\u009b\ufffe\n: b"
	var out bytes.Buffer
	result := Result{Items: []*advice.Report{{Name: "a"}, {Name: "b", Override: &config.Override{Reason: reason}}}}
	require.NoError(t, NewPrinter(&out, YAML).Table(result, false, true))
	require.NotContains(t, out.String(), "\x1b")
	var read Result
	require.NoError(t, yaml.UnmarshalStrict(out.Bytes(), &read))
	require.Equal(t, reason, read.Items[1].Override.Reason)
}
