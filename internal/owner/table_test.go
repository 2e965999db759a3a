package owner_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// tieCase is the Store "app" with its workloads. By default the owner was changed after they were last written.
type tieCase struct {
	spec, status string
	// profile has the keys of the operator's profile, as in the config.
	profile string
	// operatorHolds is what the operator's manager has below spec, as FieldsV1.
	operatorHolds string
	// isSeen puts the owner's change before the workloads' last write. isUnchanged leaves the owner at generation 1.
	isSeen, isUnchanged bool
	// edited is a setting of the first workload that was edited by hand, so that the operator's value is unknown.
	edited string
	// isOfPods makes the first workload a group of pods that no workload controls.
	isOfPods bool
	// workloads is the set app by default.
	workloads []string
	unread    []*workload.Kind
	want      ties
}

// ties maps "WORKLOAD SETTING" to the owner's field and what is notable about the tie, or to "" for no tie.
// The questions that are about no setting are in answer.
type ties map[string]string

// The settings that a case can ask about. A container is named after a slash, and is otherwise db.
var settings = map[string]workload.Setting{
	"count":        {Type: workload.Replicas},
	"size":         {Type: workload.Storage, Key: "data"},
	"wal":          {Type: workload.Storage, Key: "wal"},
	"newSize":      {Type: workload.Storage},
	"containers":   {Type: workload.PodField, Key: "containers"},
	"dnsPolicy":    {Type: workload.PodField, Key: "dnsPolicy"},
	"podSecurity":  {Type: workload.PodField, Key: "securityContext"},
	"security":     {Type: workload.ContainerField, Container: "db", Key: "securityContext"},
	"cpu":          {Type: workload.Resources, Container: "db", Key: "limits.cpu"},
	"request":      {Type: workload.Resources, Container: "db", Key: "requests.memory"},
	"gpu":          {Type: workload.Resources, Container: "db", Key: "limits.example.com/gpu"},
	"nodeSelector": {Type: workload.PodField, Key: "nodeSelector"},
	"hostNetwork":  {Type: workload.PodField, Key: "hostNetwork"},
	"image":        {Type: workload.Image, Container: "db"},
	"memory":       {Type: workload.Resources, Container: "db", Key: "limits.memory"},
	"env":          {Type: workload.Env, Container: "db", Key: "MODE"},
	"command":      {Type: workload.ContainerField, Container: "db", Key: "command"},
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

func parseProfile(t *testing.T, keys string) config.Profile {
	t.Helper()
	profile := config.Profile{Owner: "Store.example.com"}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+keys+"}"), &profile))
	return profile
}

func (c tieCase) parse(t *testing.T) (*object.Object, []*workload.Workload) {
	t.Helper()
	age, generation := time.Minute, 2
	if c.isSeen {
		age = 2 * time.Hour
	}
	if c.isUnchanged {
		generation = 1
	}
	managers := fmt.Sprintf(`metadata: {generation: %d, managedFields: [
  {manager: helm, time: %q, fieldsV1: {"f:spec": {"f:replicas": {}}}},
  {manager: operator, subresource: status, fieldsV1: {"f:status": {}}},
  {manager: operator, fieldsV1: {"f:spec": {%s}}}]}`, generation, apistub.Ago(age), c.operatorHolds)
	resource := parse(t, apistub.Owner("Store", "app", "spec: null", "spec: "+c.spec, "status: "+c.status, managers))
	catalog := config.NewCatalog(nil)
	if c.profile != "" {
		catalog = config.NewCatalog([]config.Profile{parseProfile(t, c.profile)})
	}
	if c.workloads == nil {
		c.workloads = app()
	}
	var workloads []*workload.Workload
	for _, document := range c.workloads {
		workloads = append(workloads, ownership.ReadWorkload(parse(t, document), catalog))
	}
	if c.edited != "" {
		workloads[0].Edits = []workload.Edit{{Path: settings[c.edited].Path(), Manager: "kubectl-edit", Rule: "operator-holds"}}
	}
	if c.isOfPods {
		workloads[0].Kind = workload.PodGroup
	}
	return resource, workloads
}

func (c tieCase) read(t *testing.T) (*config.OwnerRef, owner.Owner, []*workload.Workload) {
	t.Helper()
	resource, workloads := c.parse(t)
	of := workloads[0].Owner
	return of, owner.Read(resource, of.Profile), workloads
}

func (c tieCase) tree(t *testing.T) *owner.Tree {
	t.Helper()
	of, read, workloads := c.read(t)
	return owner.TieFields(of, read, workloads, c.unread)
}

func checkTies(t *testing.T, cases map[string]tieCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			tree := c.tree(t)
			for question, want := range c.want {
				assert.Equal(t, want, answer(t, tree, question), question)
			}
		})
	}
}

// answer takes "WORKLOAD SETTING", which may go on with asks for the value or with patch for where a patch goes.
// It also takes superseded, leftover, lost, untied, differing and switches, which are about the whole owner.
// The alarms are the differing fields that are no guess.
func answer(t *testing.T, tree *owner.Tree, question string) string {
	t.Helper()
	switch question {
	case "superseded":
		var names []string
		for _, each := range tree.Superseded {
			names = append(names, each.Workload.Ref.Name)
		}
		return strings.Join(names, " ")
	case "leftover":
		if found := tree.Leftover(); found != nil {
			return found.Workload.Ref.Name + " of " + found.List.String()
		}
		return ""
	case "lost":
		return tree.Lost(tree.Unread).String()
	case "differing", "alarms":
		var fields []string
		for _, tie := range tree.Workloads[0].All {
			if tie.Differs && (question == "differing" || !tie.Guess) {
				fields = append(fields, tie.Field())
			}
		}
		return strings.Join(fields, " ")
	case "switches":
		if tree.Owner.AsksForNoPods() {
			return "no pods"
		}
		return tree.Owner.SeemsPausedBy
	case "untied":
		return strconv.FormatBool(tree.HasUntiedCount())
	}

	words := strings.Fields(question)
	settingName, container, _ := strings.Cut(words[1], "/")
	setting, isKnown := settings[settingName]
	require.True(t, isKnown, question)
	setting.Container = cmp.Or(container, setting.Container)
	all := tree.All()
	found := tree.Of(all[slices.IndexFunc(all, func(w *workload.Workload) bool { return w.Ref.Name == words[0] })].Ref)
	switch words[len(words)-1] {
	case "asks":
		return cmp.Or(found.Of(setting), &owner.Tie{}).Asked
	case "patch":
		location := found.Location(setting)
		if location.Basis < owner.Derived {
			return ""
		}
		return strings.TrimSpace(fmt.Sprint(location.Fields(), " ", location.Version))
	}
	return describe(found, setting)
}

// describe names only the field for a sure tie that is met and gets a patch.
func describe(all *owner.Ties, setting workload.Setting) string {
	tie := all.Of(setting)
	if tie == nil {
		return ""
	}
	said := tie.Field()
	if tie.Differs {
		said += ", differs"
	}
	switch {
	case tie.Guess:
		said += ", guess"
	case tie.CountsWorkloads:
		said += ", shared"
	case setting.Type.IsShown() && all.Location(setting).Basis < owner.Derived:
		said += ", no patch"
	}
	return said
}
