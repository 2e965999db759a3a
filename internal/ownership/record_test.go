package ownership

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// released is format 1 as it is stored on sets. It must stay readable.
const released = `{"version":1,"edits":[{"user":"a","manager":"kubectl","time":"2030-01-02T03:04:05Z",` +
	`"fields":[".spec.replicas",".spec.ordinals.start"],"removed":[".spec.ordinals.start"],"truncated":true}]}`

func TestFormatOneOpensWhole(t *testing.T) {
	record, err := ParseRecord(released)
	require.NoError(t, err)
	require.JSONEq(t, released, record.String())
}

func TestANewerFormatIsToldFromGarbage(t *testing.T) {
	_, err := ParseRecord(`{"edits":{"a":1},"version":2}`)
	require.ErrorIs(t, err, ErrNewerVersion)
	_, err = ParseRecord("nonsense")
	require.Error(t, err)
	require.NotErrorIs(t, err, ErrNewerVersion)
}

func TestTheRecordIsBoundedAndKeepsTheLatestEdit(t *testing.T) {
	var changes []field.Change
	for i := range 100 {
		changes = append(changes, field.Change{Path: field.NewPath("spec", fmt.Sprint(i, strings.Repeat("<", 500)))})
	}
	var record Record
	for i := range 30 {
		record.Add(fmt.Sprint("user", i), strings.Repeat("<", 500), time.Now(), changes)
		encoded := record.String()
		require.LessOrEqual(t, len(encoded), maxBytes)
		var err error
		record, err = ParseRecord(encoded)
		require.NoError(t, err)
		require.NotEmpty(t, record.Edits)
		latest := record.Edits[len(record.Edits)-1]
		require.Equal(t, fmt.Sprint("user", i), latest.User)
		require.True(t, latest.Truncated)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{released, `{"version":1,"edits":[null,{}]}`, `{"version":1e9}`, "null"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, annotation string) {
		record, _ := ParseRecord(annotation)
		record.Add("user", "manager", time.Unix(0, 0), []field.Change{{Path: field.NewPath("spec", "replicas")}})
		encoded := record.String()
		require.LessOrEqual(t, len(encoded), maxBytes)
		_, err := ParseRecord(encoded)
		require.NoError(t, err)
		require.Contains(t, encoded, ".spec.replicas")
	})
}
