package config

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const sample = `apiVersion: stsguard.io/v1alpha1
kind: Config
mode: off
operators:
  - owner: NebulaCluster.apps.nebula-graph.io
    users: &admins [a]
    annotationSensitive: false
exemptions:
  - users: *admins
    fields: [.spec.replicas]
`

func TestAnEmptyFileGivesTheDefaults(t *testing.T) {
	for _, content := range []string{"", "# nothing\n", "---\n", "{}", "operators:\n", "mode:\nmonitor:\n", "monitor: {heldAfter: , enabled: }"} {
		config, err := Read(strings.NewReader(content))
		require.NoError(t, err)
		require.Equal(t, Enforce, config.Mode)
		require.Equal(t, Monitor{true, 10 * time.Minute, true}, config.Monitor)
	}
}

func TestGivenKeysReplaceThoseOfABuiltInProfile(t *testing.T) {
	config, err := Read(strings.NewReader("\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")))
	require.NoError(t, err)
	require.Equal(t, Off, config.Mode)
	profiles := config.Catalog.Profiles()
	nebula := profiles[slices.IndexFunc(profiles, func(p *Profile) bool { return p.GroupKind().Kind == "NebulaCluster" })]
	require.Equal(t, []string{"a"}, nebula.Users)
	require.True(t, nebula.ToleratesAnnotations())
	require.Len(t, nebula.Components, 3)
}

func TestAnErrorNamesTheKeyAndTheLine(t *testing.T) {
	for content, expected := range map[string]string{
		"\nmoed: warn":                                     "line 2: moed: unknown key",
		"mode: loud":                                       `line 1: mode: "loud" is not one of`,
		"mode: [warn]":                                     "line 1: mode: expected a single word or text",
		"mode: warn\nmode: off":                            "line 2: mode: given twice",
		"kind: Other":                                      "line 1: kind: must be Config",
		"apiVersion: stsguard.io/v2":                       "line 1: apiVersion: must be",
		"- a":                                              "line 1: the document: expected keys with values",
		"mode: warn\n---\nmode: off":                       "line 2: a second document",
		"mode: warn\n\tx":                                  "line 2:",
		"```yaml\nmode: warn\n```":                         "with no code fence",
		"\nmode: *gone":                                    "line 2: unknown anchor",
		"monitor:\n  heldAfter: 10":                        `line 2: monitor.heldAfter: "10" is not a duration`,
		"monitor:\n  heldAfter: 1.0":                       `line 2: monitor.heldAfter: "1.0" is not a duration`,
		"conflicts: {window: soon}":                        `line 1: conflicts.window: "soon" is not a duration`,
		"monitor:\n  enabled: perhaps":                     "line 2: monitor.enabled: expected true or false",
		"conflicts:\n  loopThreshold: 1":                   "line 2: conflicts.loopThreshold: must be from 2",
		"operators:\n- owner: DB":                          `line 2: operators[0].owner: "DB" is not Kind.group`,
		"operators:\n- users: [a]":                         "line 2: operators[0].owner:",
		"operators:\n- owner: A.b\n  users: a":             "line 3: operators[0].users: expected a list",
		"operators: [{owner: A.b, belongsTo: {owner: B}}]": "line 1: operators[0].belongsTo: needs an owner",
		"operators: [{owner: A.b, runsPods: 7}]":           "line 1: operators[0].runsPods: expected true or false",
		"exemptions: [{fields: [{a: b}]}]":                 "line 1: exemptions[0].fields[0]: expected a single word",
		"operators: [a]":                                   "line 1: operators[0]: expected keys with values",
		"conflicts: {loopThreshold: many}":                 "line 1: conflicts.loopThreshold: expected a whole number",
		"exemptions: [{users: 5}]":                         "line 1: exemptions[0].users: expected a list",
		"operators: [{owner: A.b, match: {labels: {a.b/c: [x]}}}]": "labels.a.b/c: expected a single word",
		"mode: a: b":                              "line 1: mapping values are not allowed",
		`mode: "a`:                                "line 1: found unexpected end of stream",
		"monitor:\n  a: b\n c: d":                 "line 3: ",
		"operators:\n- owner: A.b\n- owner: A.b":  "line 3: operators[1].owner: A.b is listed twice",
		"operators:\n- owner: A.b\n  pause: [{}]": "line 3: operators[0].pause[0]: needs exactly one",
		"operators:\n- owner: A.b\n  components:\n  - env: .spec": "line 4: operators[0].components[0].env:",
		"exemptions:\n- {}":                           "line 2: exemptions[0]: needs one of",
		"exemptions:\n- users:\n  fields: [.spec]":    "line 2: exemptions[0].users: is empty",
		"exemptions:\n- fields:\n  - .spec\n  - spec": `line 4: exemptions[0].fields[1]: a field path starts with "."`,
		strings.Repeat("#", maxBytes+1):               "larger than the limit of 1 MiB",
	} {
		_, err := Read(strings.NewReader(content))
		require.ErrorContains(t, err, expected)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{sample, "a: &a [*a]", "monitor: &m {<<: *m}", "\xff\xfem\x00", "operators: [{owner: A.b, match: {labels: {a: b}}}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if config, err := parse([]byte(content)); err != nil {
			require.Regexp(t, `^line \d+: [^\n]+$`, err.Error())
		} else {
			require.NoError(t, new(Mode).UnmarshalText([]byte(config.Mode)))
		}
	})
}
