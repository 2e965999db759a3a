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

// The library's own set is the reference, both for the first questions and for those after the entry is parsed.
func TestSearchingAnEntryAgreesWithParsingIt(t *testing.T) {
	container := field.NewPath("spec", "template", "spec", "containers").Item("name", "db")
	port := append(container.Below("ports"), fieldpath.KeyElementByFields("containerPort", 80, "protocol", "TCP"))
	paths := []field.Path{
		Replicas(), field.NewPath("metadata", "labels", "a.b/c"), field.NewPath("metadata", "ownerReferences").Item("uid", "1"),
		container, container.Below("image"), container.Below("volumeMounts").Item("mountPath", "/data").Below("name"), port.Below("name"),
	}
	for chosen := range 1 << len(paths) {
		held := fieldpath.NewSet()
		for i, path := range paths {
			if chosen&(1<<i) != 0 {
				held.Insert(fieldpath.Path(path))
			}
		}
		entry, err := held.ToJSON()
		require.NoError(t, err)
		raw := fmt.Appendf(nil, `{"metadata":{"managedFields":[{"manager":"op","fieldsV1":%s}]}}`, entry)
		askedOften, err := Parse(raw)
		require.NoError(t, err)
		for _, path := range paths {
			for end := 1; end <= len(path); end++ {
				expected := false
				held.Iterate(func(member fieldpath.Path) { expected = expected || path[:end].Covers(field.Path(member)) })
				askedOnce, _ := Parse(raw)
				require.Equal(t, expected, askedOnce.HeldBy(path[:end], AnyManager), "%s in %s", path[:end], entry)
				require.Equal(t, expected, askedOften.HeldBy(path[:end], AnyManager), "%s in %s", path[:end], entry)
			}
		}
	}
}
