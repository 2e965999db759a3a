package chain_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/test/apistub"
)

type manifestCase struct{ declared, live, differs string }

func (c manifestCase) compare(t *testing.T, kind, metadata string) (differing, rewritten string) {
	t.Helper()
	parse := func(spec string) *object.Object {
		parsed, err := object.Parse([]byte(apistub.With(kind, "metadata: "+metadata, "spec: "+spec)))
		require.NoError(t, err)
		return parsed
	}
	paths, byOperator := chain.Manifest{Declared: parse(c.declared), Live: parse(c.live), Operators: []string{"operator"}}.Differences()
	join := func(paths []field.Path) string { return text.Fold(paths, 1000, field.Path.String) }
	return join(paths), join(byOperator)
}

const (
	custom = "{apiVersion: example.com/v1, kind: Store}"
	set    = "{apiVersion: apps/v1, kind: StatefulSet}"
)

func TestOnlyWhatAnOwnersManifestSaysIsCompared(t *testing.T) {
	for name, row := range map[string]manifestCase{
		"another value":             {"{replicas: 3}", "{replicas: 2}", ".spec.replicas"},
		"a field that never came":   {"{tls: {mode: strict}}", "{}", ".spec.tls.mode"},
		"a switch left on":          {"{paused: false}", "{paused: true}", ".spec.paused"},
		"a new false":               {"{tls: false}", "{}", ".spec.tls"},
		"an annotation of false":    {"{podAnnotations: {inject: 'false'}}", "{}", ".spec.podAnnotations.inject"},
		"an emptied list":           {"{tolerations: []}", "{tolerations: [{key: a}]}", ".spec.tolerations"},
		"a scale to zero":           {"{replicas: 0}", "{replicas: 1}", ".spec.replicas"},
		"an item's member":          {"{env: [{name: A, value: '1'}]}", "{env: [{name: A, value: '2'}]}", `.spec.env[name="A"].value`},
		"a missing item":            {"{env: [{name: A}]}", "{env: [{name: B}]}", `.spec.env[name="A"]`},
		"an item with no name":      {"{ports: [{port: 1}]}", "{ports: [{port: 2}]}", ".spec.ports"},
		"one argument fewer":        {"{args: [a]}", "{args: [a, b]}", ".spec.args"},
		"a version is no quantity":  {"{version: '1.10'}", "{version: '1.1'}", ".spec.version"},
		"another registry":          {"{image: 'db:1'}", "{image: 'mirror.example.com/db:1'}", ".spec.image"},
		"defaults":                  {"{pools: [{name: a}]}", "{replicas: 1, pools: [{name: a, size: 1}]}", ""},
		"a quantity is respelt":     {"{limits: {cpu: 0.5, memory: 1024Mi}}", "{limits: {cpu: 500m, memory: 1Gi}}", ""},
		"a duration is respelt":     {"{interval: 1m}", "{interval: 1m0s}", ""},
		"a name that is used twice": {"{env: [{name: A, value: '1'}, {name: A, value: '2'}]}", "{env: [{name: A, value: '2'}]}", ""},
	} {
		differing, _ := row.compare(t, custom, "{}")
		require.Equal(t, row.differs, differing, name)
	}
}

func TestWhatTheOperatorHoldsIsNoProofEitherWay(t *testing.T) {
	const rewrote = `{generation: 2, managedFields: [{manager: operator, fieldsV1: {"f:spec": {"f:tuned": {}}}}]}`
	differing, rewritten := manifestCase{declared: "{tuned: auto, tls: false}", live: "{tuned: fast}"}.compare(t, custom, rewrote)
	require.Empty(t, differing, "its Go types have dropped the false")
	require.Equal(t, ".spec.tuned", rewritten)
}

func TestAWorkloadsManifestIsComparedAsTheServerStoresIt(t *testing.T) {
	pod := func(members string) string { return "{template: {spec: {" + members + "}}}" }
	db := func(members string) string { return pod("containers: [{name: db, " + members + "}]") }
	const image, gated = `.spec.template.spec.containers[name="db"].image`, `"f:updateStrategy": {"f:rollingUpdate": {"f:maxUnavailable": {}}}`
	for name, row := range map[string]manifestCase{
		"another organisation":      {db("image: bitnamilegacy/db:1"), db("image: bitnami/db:1"), image},
		"a move to a mirror":        {db("image: mirror.example.com/bitnami/db:1"), db("image: bitnami/db:1"), image},
		"a move between registries": {db("image: quay.io/a/db:1"), db("image: ghcr.io/a/db:1"), image},
		"a new false":               {pod("automountServiceAccountToken: false"), "{}", ".spec.template.spec.automountServiceAccountToken"},
		"an annotation of false":    {"{template: {metadata: {annotations: {inject: 'false'}}}}", "{}", ".spec.template.metadata.annotations.inject"},
		"an emptied list":           {pod("tolerations: []"), pod("tolerations: [{key: a}]"), ".spec.template.spec.tolerations"},
		"a webhook's mirror":        {db("image: db:1"), db("image: mirror.example.com/library/db:1"), ""},
		"a webhook's item":          {pod("volumes: []"), pod("volumes: [{name: mesh}]"), ""},
		"an injected container":     {db("image: db"), pod("containers: [{name: mesh}, {name: db, image: db, imagePullPolicy: Always}]"), ""},
		"empty values are dropped":  {pod("hostNetwork: false, subdomain: '', tolerations: []"), "{}", ""},
		"empty values are filled":   {db("imagePullPolicy: '', livenessProbe: {httpGet: {path: '', port: 1}, timeoutSeconds: 0}"), db("imagePullPolicy: Always, livenessProbe: {httpGet: {path: /, port: 1}, timeoutSeconds: 1}"), ""},
		"a misplaced field":         {pod("imagePullPolicy: Always"), "{}", ""},
		"a null argument":           {db("args: [a, null]"), db("args: [a, '']"), ""},
		"a gate that is off":        {"{updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}", "{}", ""},
	} {
		held := `{managedFields: [{manager: helm, fieldsV1: {"f:spec": {` + gated + `, "f:template": {"f:spec": {"f:tolerations": {}}}}}}]}`
		differing, _ := row.compare(t, set, held)
		require.Equal(t, row.differs, differing, name)
	}
}
