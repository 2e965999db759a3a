package ownership_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/test/scenario"
)

func recorded(t *testing.T, s *scenario.Scenario) []ownership.RecordedEdit {
	t.Helper()
	parsed, err := ownership.ParseRecord(s.Stored().Annotations[ownership.RecordAnnotation])
	require.NoError(t, err)
	return parsed.Edits
}

const image = `.spec.template.spec.containers[name="db"].image`

func TestOneEntryForEachUserAndManager(t *testing.T) {
	s := scenario.New(t, scenario.Given{Mode: config.Annotate})
	s.Dev().SetImage().Finds(finding.EditRecorded)
	s.Dev().PatchPod("{nodeSelector: null}").Finds(finding.EditRecorded)
	s.Dev().Named("helm").Patch("spec: {replicas: 1}").Finds(finding.EditRecorded)

	edits := recorded(t, s)
	require.Len(t, edits, 2)
	require.Equal(t, "dev@example.com kubectl-edit", edits[0].User+" "+edits[0].Manager)
	require.ElementsMatch(t, []string{image, ".spec.template.spec.nodeSelector"}, edits[0].Fields)
	require.Equal(t, []string{".spec.template.spec.nodeSelector"}, edits[0].Removed)
	require.Equal(t, edits, s.Explain().Recorded)
}

func TestTheRecordCanBeNeitherForgedNorErased(t *testing.T) {
	const forge = `metadata: {annotations: {stsguard.io/foreign-edits: '{"version":1,"edits":[{"user":"boss"}]}'}}`
	s := scenario.New(t, scenario.Given{Mode: config.Annotate})
	s.Dev().Patch(forge).Silent()
	require.Empty(t, recorded(t, s))

	s.Dev().SetImage()
	for _, patch := range []string{forge, "metadata: {annotations: null}"} {
		s.Dev().Patch(patch).Silent()
		require.Equal(t, []string{image}, recorded(t, s)[0].Fields)
	}
}

func TestWhatTheOperatorTookBackGoesAtTheNextForeignWrite(t *testing.T) {
	s := scenario.New(t, scenario.Given{Mode: config.Annotate})
	s.Dev().PatchContainer("image: other, args: [-v]")
	require.Nil(t, s.Operator().PatchContainer("image: 'example/db:1', args: null").Silent().Annotate)
	require.Len(t, recorded(t, s), 1)
	require.Empty(t, s.Explain().Recorded)
	s.Dev().Patch("metadata: {labels: {team: a}}").Silent()
	require.Empty(t, recorded(t, s))
}

func TestWhereTheAnnotationCannotGoNothingIsPatched(t *testing.T) {
	for name, given := range map[string]scenario.Given{
		"an annotation-sensitive operator": {Config: "operators: [{owner: Store.example.com, annotationSensitive: true}]"},
		"no room":                          {Set: "metadata: {annotations: {big: " + strings.Repeat("x", 256<<10-10) + "}}"},
		"a newer record":                   {Set: `metadata: {annotations: {stsguard.io/foreign-edits: '{"version":2}'}}`},
	} {
		given.Mode = config.Annotate
		require.Nil(t, scenario.New(t, given).Dev().SetImage().Finds(finding.EditRecorded).Annotate, name)
	}
}
