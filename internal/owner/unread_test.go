package owner_test

import (
	"testing"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
	"github.com/stsguard/stsguard/test/scenario"
)

// allButSets is what the guard does not read by default.
var allButSets = []*workload.Kind{workload.Deployment, workload.DaemonSet}

const web = "{name: web, image: 'example/web:1.0.0'}"

func TestAFieldThatMayBeAnUnreadWorkloadsIsAGuess(t *testing.T) {
	postgres := []string{set("app-postgres", 1)}
	checkTies(t, map[string]tieCase{
		"the fields of a web tier": {
			spec:      "{replicas: 2, image: 'example/web:1.0.0', resources: " + fourGi + ", env: " + safe + "}",
			workloads: postgres, unread: allButSets,
			want: ties{
				"app-postgres count":  "spec.replicas, differs, guess",
				"app-postgres image":  "spec.image, differs, guess",
				"app-postgres memory": "spec.resources, differs, guess",
				"app-postgres env":    "spec.env, differs, guess",
			},
		},
		"a web tier that has no image in the owner": {
			spec: "{replicas: 2}", workloads: postgres, unread: allButSets,
			want: ties{"app-postgres count": "spec.replicas, differs, guess"},
		},
		"one pod each is a coincidence": {
			spec: "{replicas: 1}", workloads: postgres, unread: allButSets,
			want: ties{"app-postgres count": "spec.replicas, guess"},
		},
		"an equal count beside an image that the set does not run": {
			spec: "{replicas: 3, image: 'example/web:1.0.0'}", workloads: []string{set("app", 3)}, unread: allButSets,
			want: ties{"app count": "spec.replicas, guess"},
		},
		"a single worker that runs the web tier's image": {
			spec: "{replicas: 2, image: 'example/db:1.2.4'}", workloads: []string{set("app-worker", 1)}, unread: allButSets,
			want: ties{"app-worker count": "spec.replicas, differs, guess", "app-worker image": "spec.image, differs"},
		},
		"a key that names the product and not the set": {
			spec:      "{store: {replicas: 2}}",
			workloads: []string{apistub.With(postgres[0], "metadata: {labels: {part-of: store}}")}, unread: allButSets,
			want: ties{"app-postgres count": "spec.store.replicas, differs, guess"},
		},
		"env gets no patch": {spec: "{env: " + safe + "}", workloads: postgres, unread: allButSets, want: ties{"app-postgres env patch": ""}},
		"the resources of a DaemonSet": {
			spec: "{resources: " + fourGi + "}", workloads: postgres, unread: []*workload.Kind{workload.DaemonSet},
			want: ties{"app-postgres memory": "spec.resources, differs, guess"},
		},
		"a count beside the part that has the set's image": {
			spec: "{replicas: 5, postgres: {image: 'example/db:1.2.3'}}", workloads: list(set("app-postgres", 3)), unread: allButSets,
			want: ties{"app-postgres count": "spec.replicas, differs, guess"},
		},
		"a worker that was scaled by hand": {
			spec: "{replicas: 2, image: 'example/db:1.2.3'}", workloads: list(set("app-worker", 3)), edited: "count", unread: allButSets,
			want: ties{"app-worker count": "spec.replicas, differs, guess"},
		},
	})
}

func TestAnOrdinaryOwnerKeepsItsTiesWhileKindsAreUnread(t *testing.T) {
	checkTies(t, map[string]tieCase{
		"a set with the owner's name": {
			spec: "{replicas: 3, resources: " + fourGi + "}", workloads: []string{set("app", 1)}, unread: allButSets,
			want: ties{"app count": "spec.replicas, differs", "app memory": "spec.resources, differs"},
		},
		"a set with the names of the owner and its kind": {
			spec: "{replicas: 1}", workloads: []string{set("store-app", 1)}, unread: allButSets,
			want: ties{"store-app count": "spec.replicas"},
		},
		"resources that agree, beside another program's image": {
			spec:      "{image: 'example/web:1.0.0', resources: " + twoGi + "}",
			workloads: []string{set("app-server", 3)}, unread: allButSets,
			want: ties{"app-server memory": "spec.resources"},
		},
		"several pods that agree": {
			spec: "{replicas: 3}", workloads: []string{set("app-server", 3)}, unread: allButSets,
			want: ties{"app-server count": "spec.replicas"},
		},
		"several pods that run the owner's image": {
			spec: "{replicas: 5, image: 'example/db:1.2.3'}", workloads: []string{set("app-server", 3)}, unread: allButSets,
			want: ties{"app-server count": "spec.replicas, differs"},
		},
		"a part that names the set": {
			spec: "{replicas: 2, postgres: {size: 1}}", workloads: []string{set("app-postgres", 1)}, unread: allButSets,
			want: ties{"app-postgres count": "spec.postgres.size"},
		},
		"a DaemonSet has no count": {
			spec: "{replicas: 2}", workloads: []string{set("app-server", 1)}, unread: []*workload.Kind{workload.DaemonSet},
			want: ties{"app-server count": "spec.replicas, differs"},
		},
		"a pull policy is no other image": {
			spec: "{replicas: 5, imagePullPolicy: Always}", unread: allButSets, want: ties{"app count": "spec.replicas, differs"},
		},
		"resources that a single pod has": {
			spec: "{resources: " + twoGi + "}", workloads: list(set("app-server", 1)), unread: allButSets,
			want: ties{"app-server memory": "spec.resources"},
		},
	})
}

func TestAFieldThatNamesSeveralWorkloads(t *testing.T) {
	both := []string{set("app-postgres", 1), deployment("app-web", web)}
	checkTies(t, map[string]tieCase{
		"goes to the one that runs the owner's image": {
			spec: "{replicas: 3, image: 'example/web:1.0.0'}", workloads: both,
			want: ties{"app-postgres count": "", "app-postgres image": "", "app-web count": "spec.replicas, differs"},
		},
		"goes to the one that has the value, though the other is a set": {
			spec: "{replicas: 2}", workloads: both,
			want: ties{"app-postgres count": "", "app-web count": "spec.replicas"},
		},
		"goes to the one with the owner's name": {
			spec: "{resources: " + fourGi + "}", workloads: []string{set("app", 3), deployment("app-web", web)},
			want: ties{"app memory": "spec.resources, differs", "app-web memory/web": ""},
		},
		"is no count for a single pod, which agrees by chance": {
			spec: "{replicas: 1}", workloads: both,
			want: ties{"app-postgres count": "spec.replicas, differs, guess"},
		},
		"is not for a workload whose name only starts alike": {
			spec:      "{fe: {resources: " + twoGi + "}, feProxy: {replicas: 2}}",
			workloads: []string{set("app-fe", 1), deployment("app-fe-proxy", web)},
			want: ties{
				"app-fe memory": "spec.fe.resources", "app-fe count": "",
				"app-fe-proxy memory/web": "", "app-fe-proxy count": "spec.feProxy.replicas",
			},
		},
		"goes to a set and a Deployment that run one image": {
			spec: "{env: " + safe + "}", workloads: []string{set("app-a", 3), deployment("app-b")},
			want: ties{"app-a env": "spec.env, differs", "app-b env": "spec.env, differs"},
		},
	})
}

func TestAHandEditOfTheImageDoesNotMakeASetAnothers(t *testing.T) {
	s := scenario.New(t, scenario.Given{Mode: config.Warn, Owner: "spec: {image: 'example/db:1'}"})
	s.Dev().PatchContainer("image: 'other.example.com/db:2'").Finds(finding.EditWarned)
	s.Dev().PatchContainer("image: 'example/db:1'").Silent()
}

func TestTheGuardGivesNoPatchForACountThatMayBeADeployments(t *testing.T) {
	given := scenario.Given{Set: "metadata: {name: db-postgres}", Owner: "spec: {replicas: 2, image: 'example/web:1'}"}
	scenario.New(t, given).Dev().Scale(5).Finds(finding.EditDenied).Says("may be spec.replicas").Omits("kubectl patch")
}
