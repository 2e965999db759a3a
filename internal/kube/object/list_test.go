package object

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/kube/field"
)

func TestAPageIsReadInEitherOrder(t *testing.T) {
	const items, metadata = `"items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}]`, `"metadata":{"continue":"more"}`
	for page, expected := range map[string][]string{
		`{"kind":"List",` + metadata + `,` + items + `}`: {"a", "b", "more"},
		`{` + items + `,` + metadata + `}`:               {"a", "b", "more"},
		`{"metadata":{"continue":""},"items":null}`:      {""},
	} {
		items, next, err := ReadPage([]byte(page))
		var seen []string
		for _, item := range items {
			seen = append(seen, item.Ref.Name)
		}
		require.NoError(t, err, page)
		require.Equal(t, expected, append(seen, next), page)
	}
}

func TestAPageThatIsCutOffIsAnError(t *testing.T) {
	const page = `{"metadata":{},"items":[{"metadata":{"name":"a"},"spec":{"password":"hunter2"}}]}`
	for end := range len(page) {
		_, _, err := ReadPage([]byte(page[:end]))
		require.Equal(t, field.ErrInvalidJSON, err, page[:end])
	}
}
