package config

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckWarnsOfWhatCannotWork(t *testing.T) {
	for content, expected := range map[string]string{
		"operators:\n- owner: nebulaclusters.apps.nebula-graph.io":                        "line 2: operators[0].owner: nebulaclusters is no Kind; write NebulaCluster.apps.nebula-graph.io",
		"operators: [{owner: Prometheuses.monitoring.coreos.com}]":                        "write Prometheus.monitoring.coreos.com",
		"operators: [{owner: Postgresql.acid.zalan.do}]":                                  "write postgresql.acid.zalan.do",
		"exemptions: [{owners: [dbs.example.com]}]":                                       "exemptions[0].owners[0]: dbs looks like a plural",
		"operators: [{owner: A.b, users: [a, 'system:serviceaccount:x:*']}]":              "operators[0].users[1]: \"system:serviceaccount:x:*\" is matched letter for letter",
		"overrides:\n  groups:\n  - '*'":                                                  "line 3: overrides.groups[0]",
		"operators: [{owner: A.b, users: ['system:serviceacount:a:b']}]":                  "no well-formed ServiceAccount",
		"operators: [{owner: A.b, users: ['system:serviceaccounts:a:b']}]":                "no well-formed ServiceAccount",
		"operators: [{owner: A.b, users: ['system:serviceaccount:a']}]":                   "no well-formed ServiceAccount",
		"operators: [{owner: A.b, users: ['operators:db']}]":                              "without its prefix",
		"exemptions: [{users: ['system:serviceaccount:a/b']}]":                            "no well-formed ServiceAccount",
		"exemptions: [{users: [tools/robot]}]":                                            "no well-formed ServiceAccount",
		"exemptions: [{groups: ['system:serviceaccount:a']}]":                             "is no group",
		"overrides: {users: ['lead@example.com ']}":                                       "stray space",
		"exemptions: [{fields: [.spec.replica]}]":                                         "exemptions[0].fields[0]: no StatefulSet has this path: .spec has no field replica",
		"exemptions: [{fields: [.replicas]}]":                                             "the top has no field replicas",
		"exemptions: [{fields: [.spec.replicas.count]}]":                                  ".spec.replicas has no parts",
		"exemptions: [{fields: [.spec.template.spec.containers.image]}]":                  "items go by name",
		`exemptions: [{fields: ['.spec.template.spec.containers[name="*"]']}]`:            "takes no wildcard",
		`exemptions: [{fields: ['.spec[name="a"]']}]`:                                     ".spec is no list",
		"operators: [{owner: A.b, directEdits: [.spec.template.spec.nodeSelector.disk]}]": "changes only as a whole",
	} {
		warnings, err := Check(strings.NewReader(content))
		require.NoError(t, err, content)
		require.Len(t, warnings, 1, content)
		require.Contains(t, warnings[0], expected)
	}
}

func TestCheckIsSilentAboutWhatWorks(t *testing.T) {
	sound := []string{"", sample,
		"overrides: {users: ['oidc:lead', 'ci@shop.iam.gserviceaccount.com', 'https://id.example.com#7', 'arn:aws:iam::1:user/a', 'system:node:a', Jo Doe]}",
		`exemptions: [{owners: [Redis.example.com, postgresql.acid.zalan.do], fields: [.metadata.labels.app.kubernetes.io/name,
		.spec.template.spec.nodeSelector, '.spec.template.spec.containers[name="db"].resources.limits.cpu',
		'.spec.template.spec.containers[name="db"].ports[containerPort=80,protocol="TCP"]']}]`}
	builtin, err := fs.Glob(builtinFiles, "*/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, builtin)
	for _, name := range builtin {
		content, err := fs.ReadFile(builtinFiles, name)
		require.NoError(t, err)
		sound = append(sound, string(content))
	}
	for _, content := range sound {
		warnings, err := Check(strings.NewReader(content))
		require.NoError(t, err, content)
		require.Empty(t, warnings, content)
	}
}

func TestAValuesFileIsCheckedByItsOwnLines(t *testing.T) {
	for _, sound := range []string{"", "replicas: 3", "mode:", "mode: ''", "mode: off", "mode: false\nconfig:", "replicas: 3\nconfig: {deletion: deny}", "x: &c {deletion: deny}\nconfig: *c"} {
		warnings, err := CheckValues(strings.NewReader(sound))
		require.NoError(t, err, sound)
		require.Empty(t, warnings)
	}
	for values, expected := range map[string]string{
		"replicas: 3\nmode: loud":                            `line 2: mode: "loud" is not one of`,
		"replicas: 3\nconfig:\n  exemptions:\n  - user: [a]": "line 4: exemptions[0].user: unknown key",
		"config: {mode: warn}":                               "line 1: config.mode: is the chart's to set",
		"kind: HelmRelease\nspec: {values: {mode: loud}}":    "under spec.values",
		"spec: {values: {mode: loud}}":                       "none of the chart's keys",
		"config: [a]":                                        "line 1: config: must be a map",
		"stsguard: {mode: loud}":                             "line 1: stsguard: these are a parent chart's values",
		"- a":                                                "line 1: the document",
	} {
		_, err := CheckValues(strings.NewReader(values))
		require.ErrorContains(t, err, expected)
	}
	_, err := Check(strings.NewReader("mode: warn\nconfig: {}"))
	require.ErrorContains(t, err, "line 2: config: unknown key; to check a Helm values file")
}

func TestOverrideLimitsMustMakeSense(t *testing.T) {
	for content, expected := range map[string]string{
		"overrides: {users: []}":        "overrides.users: is empty",
		"overrides:\n  groups:":         "line 2: overrides.groups: is empty",
		"overrides: {maxDuration: 48h}": "overrides.maxDuration: must be from 1m to 24h",
		"overrides: {maxDuration: 0s}":  "overrides.maxDuration: must be from 1m to 24h",
	} {
		_, err := Read(strings.NewReader(content))
		require.ErrorContains(t, err, expected)
	}
}

func TestEveryKeyOfTheChartMakesAValuesFile(t *testing.T) {
	defaults, err := os.ReadFile("../../deploy/chart/values.yaml")
	require.NoError(t, err)
	keys := regexp.MustCompile(`(?m)^\w+:`).FindAllString(string(defaults), -1)
	require.NotEmpty(t, keys)
	for _, key := range keys {
		_, err := CheckValues(strings.NewReader(key))
		require.NoError(t, err, key)
	}
}
