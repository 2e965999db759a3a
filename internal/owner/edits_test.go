package owner_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

func node(t *testing.T, value string) *field.Node {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(value))
	require.NoError(t, err)
	return field.NewNode(encoded)
}

// tied returns the ties of a set that has all that its owner asks for, but for its count and its dnsPolicy.
func tied(t *testing.T) *owner.Ties {
	t.Helper()
	const container = "image: 'example/db:1', resources: " + twoGi + ", env: " + fast + ", args: [-a, -b], command: [a, b]"
	return tieCase{
		spec:      "{replicas: 5, dnsPolicy: None, hostNetwork: false, nodeSelector: {disk: ssd, zone: a}, " + container + "}",
		workloads: appWith(inPod("nodeSelector: {disk: ssd, zone: a, os: linux}, containers: [{name: db, " + container + "}]")),
	}.tree(t).Workloads[0]
}

func pathOf(setting string, below ...string) field.Path {
	return settings[setting].Path().Below(below...)
}

func TestWhetherAValueIsWhatTheOwnerAsksFor(t *testing.T) {
	all := tied(t)
	for name, c := range map[string]struct {
		path  field.Path
		value string
		want  bool
	}{
		"an image, spelt otherwise":    {pathOf("image"), "docker.io/example/db:1", true},
		"a quantity, spelt otherwise":  {pathOf("memory"), "2048Mi", true},
		"a whole map":                  {pathOf("nodeSelector"), "{disk: ssd, zone: a}", true},
		"not a part of it":             {pathOf("nodeSelector"), "{disk: ssd}", false},
		"one entry of it":              {pathOf("nodeSelector", "disk"), "ssd", true},
		"not a part of a nested value": {pathOf("env", "valueFrom"), "{}", false},
		"not a removal":                {pathOf("hostNetwork"), "null", false},
		"not args in another order":    {pathOf("args"), "[-b, -a]", false},
		"nor a command":                {pathOf("command"), "[b, a]", false},
	} {
		assert.Equal(t, c.want, all.At(c.path).Is(c.path, node(t, c.value)), name)
	}
}

func TestWhatATieGivesItsCallers(t *testing.T) {
	all := tied(t)
	count, image, env := all.Of(settings["count"]), all.Of(settings["image"]), all.Of(settings["env"])
	assert.Equal(t, "5", string(count.Value().Raw()))
	assert.Nil(t, env.Value())
	assert.Equal(t, list(`spec.env[name="MODE"]`), env.FieldPaths())
	assert.False(t, count.IsMetIn(all.Workload))
	assert.True(t, image.IsMetIn(all.Workload))
	assert.Equal(t, []owner.Tie{*count, *image}, all.All[:2])

	profiled := tieCase{spec: "{replicas: 3, env: " + fast + "}", profile: "components: [{env: spec.env}]"}.tree(t)
	assert.Equal(t, workload.Replicas, profiled.Workloads[0].All[0].Setting.Type)
}

func TestWhetherAHandEditOnlyDidWhatTheOwnerAsksFor(t *testing.T) {
	// With only a few entries, their hashes may be in order by chance.
	many := "os: linux"
	for i := range 50 {
		many += fmt.Sprintf(", key%d: a", i)
	}
	all := tied(t)
	for name, c := range map[string]struct {
		setting, before, after string
		// isMet is true if the edit has only the owner's values, and isExplained if it adds only those.
		isMet, isExplained bool
	}{
		"the owner's tag":               {"image", "example/db:0", "example/db:1", true, true},
		"over another repository":       {"image", "other/db:1", "example/db:1", true, false},
		"another count":                 {"count", "2", "3", false, false},
		"the owner's entries":           {"nodeSelector", "{}", "{disk: ssd}", true, true},
		"beside the operator's":         {"nodeSelector", "{" + many + "}", "{disk: ssd, zone: a, " + many + "}", false, true},
		"with one more":                 {"nodeSelector", "{}", "{disk: ssd, os: linux}", false, false},
		"a removal":                     {"nodeSelector", "{os: linux}", "null", false, false},
		"where the owner asks for more": {"dnsPolicy", "Default", "Default", false, false},
	} {
		path := pathOf(c.setting)
		edit := workload.Edit{Path: path, Fingerprint: workload.FingerprintAt(path, node(t, c.after))}
		assert.Equal(t, c.isMet, all.At(path).IsMetBy(edit), name)
		assert.Equal(t, c.isExplained, all.At(path).Explains(edit, node(t, c.before)), name)
	}
	assert.False(t, all.Of(settings["podSecurity"]).Explains(workload.Edit{}, nil))
}

// In each case, the quantity that is asked about was added by hand.
func TestWhetherTheOwnerSurelyLacksAQuantity(t *testing.T) {
	const memory, withRequest = "{resources: {limits: {memory: 2Gi}}}", "{name: db, image: a, resources: {limits: {memory: 2Gi}, requests: {memory: 1Gi}}}"
	for name, c := range map[string]struct {
		given                  tieCase
		path                   field.Path
		isInOperatorsMap, want bool
	}{
		"a limit":                        {given: tieCase{spec: memory}, path: pathOf("cpu"), isInOperatorsMap: true, want: true},
		"a request":                      {given: tieCase{spec: memory, workloads: app(withRequest)}, path: pathOf("request"), want: true},
		"not in the operator's own map":  {given: tieCase{spec: memory, workloads: app(withRequest)}, path: pathOf("request"), isInOperatorsMap: true},
		"not one that it has":            {given: tieCase{spec: "{resources: " + twoGi + "}"}, path: pathOf("cpu")},
		"not beside the operator's own":  {given: tieCase{spec: memory}, path: pathOf("request")},
		"not without any resources":      {given: tieCase{spec: "{}", workloads: app(running("a"))}, path: pathOf("cpu")},
		"not where the tie is a guess":   {given: tieCase{spec: "{resources: {limits: {memory: 4Gi}}}", isSeen: true}, path: pathOf("cpu")},
		"not where limits have minimums": {given: tieCase{spec: memory, profile: "minimumLimits: true"}, path: pathOf("cpu")},
		"not the claims of a container":  {given: tieCase{spec: "{resources: " + twoGi + "}"}, path: settings["cpu"].Whole().Path().Below("claims")},
		"not a label called limits": {
			given: tieCase{spec: "{nodeSelector: {a: b}}"}, path: pathOf("nodeSelector", "limits"),
		},
	} {
		of, read, workloads := c.given.read(t)
		workloads[0].Edits = []workload.Edit{{Path: c.path, IsInOperatorsMap: c.isInOperatorsMap}}
		assert.Equal(t, c.want, owner.TieFields(of, read, workloads, nil).Workloads[0].LacksQuantity(c.path), name)
	}
}
