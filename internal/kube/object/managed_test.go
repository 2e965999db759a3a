package object

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/stsguard/stsguard/internal/kube/field"
)

func TestAHolderIsFoundWhateverAnItemIsCalled(t *testing.T) {
	env := field.NewPath("spec", "template", "spec", "containers").Item("name", "db").Below("env")
	names := []string{"PLAIN", "with space", `a"b`, `a\b`, "a<b&c", "é"}
	for _, held := range names {
		var entry bytes.Buffer
		require.NoError(t, fieldpath.NewSet(fieldpath.Path(env.Item("name", held).Below("value"))).ToJSONStream(&entry))
		for _, asked := range names {
			set, err := Parse(fmt.Appendf(nil, `{"metadata":{"managedFields":[{"manager":"op","fieldsV1":%s}]}}`, &entry))
			require.NoError(t, err)
			require.Equal(t, asked == held, set.HeldBy(env.Item("name", asked), AnyManager), "%s of %s", asked, held)
			require.NoError(t, set.Err())
		}
	}
}
