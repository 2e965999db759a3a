package workload

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/kube/field"
)

func TestATemplateIsEncodedAsTheStandardLibraryEncodesAMap(t *testing.T) {
	const template = `{"z": [1, true, "", [], {}], "a<b": "x && y > \u00e9 \u2028 \"q\" \\ \n", "B": {"y": -3, "x": "plain"}}`
	var decoded map[string]any
	require.NoError(t, json.Unmarshal([]byte(template), &decoded))
	expected, err := json.Marshal(decoded)
	require.NoError(t, err)
	require.Equal(t, string(expected), string(appendSorted(nil, field.NewNode([]byte(template)))))
}
