package ownership

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// The field manager at hand knows no field of the future, so these sets are written out.
func TestAnAtomicMapNewerThanOurSchemaIsProtected(t *testing.T) {
	set := func(specFields string) *object.Object {
		parsed, err := object.Parse([]byte(`{"metadata":{"ownerReferences":[{"kind":"DB","uid":"u","controller":true}],
			"managedFields":[{"manager":"op","fieldsV1":{"f:metadata":{"f:ownerReferences":{"k:{\"uid\":\"u\"}":{}}},"f:spec":{
			"f:template":{"f:spec":{"f:containers":{"k:{\"name\":\"db\"}":{}}}}` + specFields + `}}}]}}`))
		require.NoError(t, err)
		return parsed
	}
	const held = `,"f:future":{}`
	asked := question{Holdings: Of(set(held), config.NewCatalog(nil)), path: field.NewPath("spec", "future", "added")}
	asked.after = set("")
	require.Equal(t, "atomic-parent", asked.protection())
	asked.after = set(held)
	require.Empty(t, asked.protection(), "an empty struct stays with its holder")
}
