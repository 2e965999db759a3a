package object

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/kube/field"
)

func TestAPageIsReadInEitherOrder(t *testing.T) {
	const items, metadata = `"items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}]`, `"metadata":{"continue":"more"}`
	for page, expected := range map[string][]string{
		`{"kind":"List",` + metadata + `,` + items + `}`: {"more", "a", "b"},
		`{` + items + `,` + metadata + `}`:               {"a", "b", "more"},
		`{"metadata":{"continue":""},"items":null}`:      nil,
	} {
		var seen []string
		err := ReadPage([]byte(page), func(token string) { seen = append(seen, token) }, func(item *Object) error {
			seen = append(seen, item.Ref.Name)
			return nil
		})
		require.NoError(t, err, page)
		require.Equal(t, expected, seen, page)
	}
}

func TestAPageThatIsCutOffIsAnError(t *testing.T) {
	const page = `{"metadata":{},"items":[{"metadata":{"name":"a"},"spec":{"password":"hunter2"}}]}`
	for end := range len(page) {
		err := ReadPage([]byte(page[:end]), nil, func(*Object) error { return nil })
		require.Equal(t, field.ErrInvalidJSON, err, page[:end])
	}
	refused := errors.New("refused")
	require.Equal(t, refused, ReadPage([]byte(page), nil, func(*Object) error { return refused }))
}
