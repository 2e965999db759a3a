package owner_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// tieCase is the Store "app" with its workloads. The owner was changed after they were last written.
type tieCase struct {
	spec string
	// operatorHolds is what the operator's manager has below spec, as FieldsV1.
	operatorHolds string
	workloads     []string
	unread        []*workload.Kind
	want          ties
}

// ties maps "WORKLOAD SETTING" to the owner's field and what is notable about the tie, or to "" for no tie.
type ties map[string]string

// The settings that a case can ask about. A container is named after a slash, and is otherwise db.
var settings = map[string]workload.Setting{
	"count":        {Type: workload.Replicas},
	"size":         {Type: workload.Storage, Key: "data"},
	"nodeSelector": {Type: workload.PodField, Key: "nodeSelector"},
	"hostNetwork":  {Type: workload.PodField, Key: "hostNetwork"},
	"image":        {Type: workload.Image, Container: "db"},
	"memory":       {Type: workload.Resources, Container: "db", Key: "limits.memory"},
	"env":          {Type: workload.Env, Container: "db", Key: "MODE"},
	"args":         {Type: workload.ContainerField, Container: "db", Key: "args"},
}

const (
	twoGi  = "{limits: {cpu: 1, memory: 2Gi}}"
	fourGi = "{limits: {cpu: 1, memory: 4Gi}}"
	fast   = "[{name: MODE, value: fast}]"
	safe   = "[{name: MODE, value: safe}]"
	// db is the usual container.
	db = "{name: db, image: 'example/db:1.2.3', resources: " + twoGi + ", env: " + fast + "}"
)

// set has a claim template of 10Gi called data. With no containers given, it has db.
func set(name string, replicas int, containers ...string) string {
	spec := fmt.Sprintf(`spec: {replicas: %d, template: {spec: {containers: [%s]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}]}`,
		replicas, cmp.Or(strings.Join(containers, ", "), db))
	return apistub.Set(name, spec, ownedByApp())
}

// deployment has two pods.
func deployment(name string, containers ...string) string {
	return apistub.With(set(name, 2, containers...), "{kind: Deployment, spec: {volumeClaimTemplates: null}}")
}

func ownedByApp() string {
	return "metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: app, controller: true}]}"
}

func parse(t *testing.T, document string) *object.Object {
	t.Helper()
	parsed, err := object.Parse([]byte(document))
	require.NoError(t, err)
	return parsed
}

func (c tieCase) read(t *testing.T) (*config.OwnerRef, owner.Owner, []*workload.Workload) {
	t.Helper()
	managers := fmt.Sprintf(`metadata: {generation: 2, managedFields: [
  {manager: helm, time: %q, fieldsV1: {"f:spec": {}}},
  {manager: operator, subresource: status, fieldsV1: {"f:status": {}}},
  {manager: operator, fieldsV1: {"f:spec": {%s}}}]}`, apistub.Ago(time.Minute), c.operatorHolds)
	resource := parse(t, apistub.Owner("Store", "app", "spec: null", "spec: "+c.spec, managers))
	var workloads []*workload.Workload
	for _, document := range c.workloads {
		workloads = append(workloads, ownership.ReadWorkload(parse(t, document), config.NewCatalog(nil)))
	}
	of := workloads[0].Owner
	return of, owner.Read(resource, of.Profile), workloads
}

func checkTies(t *testing.T, cases map[string]tieCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			of, read, workloads := c.read(t)
			tree := owner.TieFields(of, read, workloads, c.unread)
			for asked, want := range c.want {
				workloadName, settingName, _ := strings.Cut(asked, " ")
				settingName, container, _ := strings.Cut(settingName, "/")
				setting, isKnown := settings[settingName]
				require.True(t, isKnown, asked)
				setting.Container = cmp.Or(container, setting.Container)
				i := slices.IndexFunc(workloads, func(w *workload.Workload) bool { return w.Ref.Name == workloadName })
				assert.Equal(t, want, describe(tree.Of(workloads[i].Ref), setting), asked)
			}
		})
	}
}

// describe names only the field for a sure tie that is met and gets a patch.
func describe(bindings *owner.Ties, setting workload.Setting) string {
	binding := bindings.Of(setting)
	if binding == nil {
		return ""
	}
	said := binding.Field()
	if binding.Differs {
		said += ", differs"
	}
	switch {
	case binding.Guess:
		said += ", guess"
	case binding.CountsWorkloads:
		said += ", shared"
	case setting.Type.IsShown() && bindings.Location(setting).Basis < owner.Derived:
		said += ", no patch"
	}
	return said
}
