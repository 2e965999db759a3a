package chain_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestOnlyWhatTheManifestSaysIsCompared(t *testing.T) {
	parse := func(spec string) *object.Object {
		parsed, err := object.Parse([]byte(apistub.With(`metadata: {managedFields: [{manager: operator, fieldsV1: {"f:spec": {"f:tuned": {}, "f:pools": {}}}}]}`, "spec: "+spec)))
		require.NoError(t, err)
		return parsed
	}
	for name, row := range map[string]struct{ declared, live, differs string }{
		"another value":             {"{replicas: 3}", "{replicas: 2}", ".spec.replicas"},
		"a field that never came":   {"{tls: {mode: strict}}", "{}", ".spec.tls.mode"},
		"a switch left on":          {"{paused: false}", "{paused: true}", ".spec.paused"},
		"a scale to zero":           {"{replicas: 0}", "{replicas: 1}", ".spec.replicas"},
		"an item's member":          {"{env: [{name: A, value: '1'}]}", "{env: [{name: A, value: '2'}]}", `.spec.env[name="A"].value`},
		"a missing item":            {"{env: [{name: A}]}", "{env: [{name: B}]}", `.spec.env[name="A"]`},
		"an item with no name":      {"{ports: [{port: 1}]}", "{ports: [{port: 2}]}", ".spec.ports"},
		"one argument fewer":        {"{args: [a]}", "{args: [a, b]}", ".spec.args"},
		"a version is no quantity":  {"{version: '1.10'}", "{version: '1.1'}", ".spec.version"},
		"in a list that it holds":   {"{pools: [{name: a, size: 2}]}", "{pools: [{name: a, size: 1}]}", `.spec.pools[name="a"].size`},
		"defaults and injections":   {"{containers: [{name: db}]}", "{replicas: 1, containers: [{name: mesh}, {name: db, imagePullPolicy: Always}]}", ""},
		"empty values are dropped":  {"{hostNetwork: false, subPath: '', minReadySeconds: 0, resources: {}, args: []}", "{}", ""},
		"empty values are filled":   {"{imagePullPolicy: '', timeoutSeconds: 0}", "{imagePullPolicy: Always, timeoutSeconds: 1}", ""},
		"a quantity is respelt":     {"{limits: {cpu: 0.5, memory: 1024Mi}}", "{limits: {cpu: 500m, memory: 1Gi}}", ""},
		"a registry is rewritten":   {"{image: 'db:1'}", "{image: 'mirror.example.com/library/db:1'}", ""},
		"the operator rewrote it":   {"{tuned: auto}", "{tuned: fast}", ""},
		"a name that is used twice": {"{env: [{name: A, value: '1'}, {name: A, value: '2'}]}", "{env: [{name: A, value: '2'}]}", ""},
	} {
		var differs string
		for _, path := range chain.ManifestDifferences(parse(row.declared), parse(row.live), func(manager string) bool { return manager == "operator" }) {
			differs += path.String()
		}
		require.Equal(t, row.differs, differs, name)
	}
}
