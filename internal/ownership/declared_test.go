package ownership

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const declaredSpec = `{"replicas":3,"template":{}}`

func zipped(t testing.TB, content string) string {
	t.Helper()
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	file, err := archive.Create("original")
	require.NoError(t, err)
	_, err = file.Write([]byte(content))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return base64.StdEncoding.EncodeToString(buffer.Bytes())
}

func TestLastAppliedFormats(t *testing.T) {
	whole := `{"metadata":{},"spec":` + declaredSpec + `}`
	for _, annotation := range []string{declaredSpec, whole, zipped(t, whole), base64.StdEncoding.EncodeToString([]byte(whole))} {
		require.EqualValues(t, 3, readDeclared([]byte(annotation)).Get("replicas").Int(0))
	}
	for _, annotation := range []string{"", "{}", "a1b2c3", whole[:30], zipped(t, strings.Repeat(" ", maxDeclaredBytes)+whole)} {
		require.Nil(t, readDeclared([]byte(annotation)))
	}
}

func FuzzReadDeclared(f *testing.F) {
	f.Add(declaredSpec)
	f.Add(zipped(f, declaredSpec))
	f.Fuzz(func(t *testing.T, annotation string) {
		if declared := readDeclared([]byte(annotation)); declared != nil {
			require.True(t, declared.IsObject())
			require.LessOrEqual(t, len(declared.Raw()), max(maxDeclaredBytes, len(annotation)))
		}
	})
}
