package owner_test

import (
	"strings"
	"testing"
)

func TestTheMainContainer(t *testing.T) {
	const resources = "{resources: " + fourGi + "}"
	checkTies(t, map[string]tieCase{
		"runs the owner's image": {
			spec: "{image: 'example/db:1.2.3', resources: " + fourGi + "}", workloads: app(exporter, db), want: ties{"app memory": "spec.resources, differs"},
		},
		"is named like the workload": {spec: resources, workloads: list(set("app-db", 3, exporter, db)), want: ties{"app-db memory": "spec.resources, differs"}},
		"is named like the owner":    {spec: resources, workloads: app(exporter, "{name: app, image: a}"), want: ties{"app memory/app": "spec.resources, differs"}},
		"is the profile's": {
			spec: resources, profile: "components: [{container: db}]", workloads: app(exporter, db), want: ties{"app memory": "spec.resources, differs"},
		},
		"that only comes first is sure of what agrees": {
			spec: "{version: 1.2.3, resources: " + twoGi + "}", workloads: app(first, second),
			want: ties{"app image/first": "spec.version", "app memory/first": "spec.resources"},
		},
		"that only comes first is unsure of what differs": {
			spec: "{version: 1.3.0, resources: " + fourGi + "}", workloads: app(first, second),
			want: ties{"app image/first": "spec.version, differs, guess", "app memory/first": "spec.resources, differs, guess"},
		},
		"that only comes first is unsure of another repository": {
			spec: "{image: 'other/db:1'}", workloads: app(first, second), want: ties{"app image/first": "spec.image, differs, guess"},
		},
		"that only comes first leaves env to the one that has it": {
			spec: "{env: " + fast + "}", workloads: app(first, second), want: ties{"app env/first": "", "app env/second": "spec.env"},
		},
		"is absent from a file that was cut short": {
			spec: "{image: 'example/db:1'}", workloads: appWith(inPod("containers: null")), want: ties{"differing": ""},
		},
	})
}

func TestImages(t *testing.T) {
	const digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	checkTies(t, map[string]tieCase{
		"another repository may be pending": {spec: "{image: 'other/db:1'}", workloads: app(), want: ties{"app image": "spec.image, differs"}},
		"not a registry":                    {spec: "{imageRegistry: 'other:5000'}", want: ties{"app image": ""}},
		"not a repository on GitHub":        {spec: "{repository: example/app}", want: ties{"app image patch": ""}},
		"a key called name below image":     {spec: "{image: {name: 'example/db:2'}}", workloads: app(), want: ties{"app image": "spec.image.name, differs"}},
		"not a repository without a tag":    {spec: "{image: example/db}", workloads: app(), want: ties{"app image": "", "app image patch": "[spec.image]"}},
		"not a version that is not full":    {spec: "{version: '2'}", workloads: app(running("example/db:1")), want: ties{"app image": ""}},
		"not a version of another form":     {spec: "{version: 1.2.3.4}", workloads: app(), want: ties{"app image": ""}},
		"a version is spelled like the tag": {spec: "{version: 1.3.0}", workloads: app(running("example/db:v1.2.3-ubi")), want: ties{"app image asks": "example/db:v1.3.0-ubi"}},
		"also beside a repository":          {spec: "{image: example/db, version: 1.3.0}", workloads: app(running("example/db:v1.2.3")), want: ties{"app image": "spec.image and spec.version, differs", "app image asks": "example/db:v1.3.0"}},
		"a tag is taken as it is":           {spec: "{image: example/db, tag: 1.3.0}", workloads: app(running("example/db:v1.2.3")), want: ties{"app image asks": "example/db:1.3.0"}},
		"a tag before a version":            {spec: "{image: example/db, imageVersion: 1.2.3, tag: latest}", workloads: app(), want: ties{"app image": "spec.image and spec.tag, differs"}},
		"not the tag of another image":      {spec: "{image: example/db, agentTag: '7', version: 1.2.3}", workloads: app(), want: ties{"app image": "spec.image and spec.version"}},
		"a version of another form is a guess": {
			spec: "{image: example/db, version: '1'}", workloads: app(), want: ties{"app image": "spec.image and spec.version, differs, guess"},
		},
		"a version further up": {
			spec: "{version: 1.2.3, store: {image: example/db}}", workloads: app(), want: ties{"app image": "spec.store.image and spec.version"},
		},
		"a patch leaves a version that does not repeat the tag": {
			spec: "{image: 'example/db:1.2.3', version: 7.0.0}", workloads: app(), want: ties{"app image patch": "[spec.image]"},
		},
		"a patch leaves what the operator holds": {
			spec: "{image: 'example/db:1.2.3', version: 1.2.3}", operatorHolds: `"f:version": {}`, workloads: app(), want: ties{"app image patch": "[spec.image]"},
		},
		"a patch leaves the operator's repository": {
			spec: "{image: {repository: example/db, tag: 1.2.3}}", operatorHolds: `"f:image": {"f:repository": {}}`, workloads: app(),
			want: ties{"app image patch": "[spec.image.tag]"},
		},
		"the operator's registry and digest are no difference": {
			spec: "{image: 'db:1'}", workloads: app(running("mirror.example.com/db:1" + digest)), want: ties{"app image": "spec.image"},
		},
		"the digest goes with the old tag": {spec: "{image: 'db:2'}", workloads: app(running("db:1" + digest)), want: ties{"app image asks": "db:2"}},
		"a version is a guess where a hand edit hides the repository": {
			spec: "{version: 1.2.3}", workloads: app(running("other/db:1.3.0")), edited: "image", want: ties{"app image": "spec.version, differs, guess"},
		},
		"an override that is not running loses": {
			spec: "{image: 'example/db:1.2.3', compute: {tool: {image: 'example/db:9'}}}", workloads: list(set("app-compute", 3)),
			want: ties{"app-compute image": "spec.image"},
		},
		"a sidecar's, by its name": {
			spec: "{exporter: {image: example/exporter, version: 1.3.0}}", workloads: app(db, exporter),
			want: ties{"app image/exporter": "spec.exporter.image and spec.exporter.version, differs"},
		},
		"a sidecar's, by its repository": {
			spec: "{metrics: {image: 'example/exporter:2'}}", workloads: app(db, exporter), want: ties{"app image/exporter": "spec.metrics.image, differs"},
		},
		"a sidecar's is not pending for the main container": {
			spec: "{image: 'example/exporter:1.2.3'}", profile: "components: [{container: db}]", workloads: app(db, exporter),
			want: ties{"app image": "", "app image/exporter": "spec.image"},
		},
		"a sidecar never gets the main container's field": {
			spec: "{image: 'example/db:1.2.3'}", workloads: app(db, "{name: tool, image: 'example/db:1'}"), want: ties{"app image/tool": ""},
		},
		"a sidecar with the main image gets no other field": {
			spec:      "{version: 1.2.3, backup: {image: 'example/db:1'}}",
			workloads: app(db, "{name: tool, image: 'example/db:1.2.3'}"), want: ties{"app image/tool": ""},
		},
		"a patch has the user's repository and tag": {
			spec: "{image: {repository: example/db, tag: 1.2.3}}", workloads: app(),
			want: ties{"app image patch": "[spec.image.repository spec.image.tag]"},
		},
		"not a number that is no version": {spec: "{release: 1.2.3, imagePullPolicy: Always}", workloads: app(), want: ties{"app image": ""}},
		"not a tag that is none": {
			spec: "{imageTag: 'a b', image: example/db, apiLevel: 1.2.3}", workloads: app(),
			want: ties{"app image": ""},
		},
		"no tag on either side": {spec: "{image: example/db}", workloads: app(running("example/db")), want: ties{"app image": "spec.image"}},
		"the owner's own digest": {
			spec: "{image: 'db:1@sha256:" + strings.Repeat("f", 64) + "'}", workloads: app(running("db:1" + digest)), want: ties{"app image": "spec.image, differs"},
		},
		"the digest goes with the old repository": {spec: "{image: 'other:1'}", workloads: app(running("db:1" + digest)), want: ties{"app image asks": "other:1"}},
	})
}
