package owner_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

func read(t *testing.T, resource *object.Object, profile string) owner.Owner {
	t.Helper()
	operator := parseProfile(t, profile)
	return owner.Read(resource, &operator)
}

func TestWhoTheOperatorIsAndWhenTheOwnerChanged(t *testing.T) {
	const spec, status = `"f:spec": {"f:replicas": {}}`, `"f:status": {"f:phase": {}}`
	helm, reports := wrote("helm", 20, spec), wrote("operator", 1, status, "subresource: status")
	for name, c := range map[string]struct {
		metadata, profile string
		// want has the operator's names, the minutes since the change, and whether the operator moves the generation.
		want string
	}{
		"a status of its own":         {managed(helm, reports), "", "[operator] 20 false"},
		"no status subresource":       {managed(helm, wrote("operator", 1, status+`, "f:metadata": {"f:finalizers": {}}`)), "", "[operator] 20 true"},
		"a status that kubectl wrote": {managed(helm, wrote("kubectl-edit", 1, status, "subresource: status")), "", "[] 20 false"},
		"another controller's change": {managed(helm, wrote("scaler", 10, spec)), "", "[] 10 false"},
		"the operator's defaults":     {managed(helm, reports, wrote("operator", 10, spec)), "", "[operator] 20 true"},
		"under the profile's name":    {managed(helm, wrote("keeper", 10, spec)), "managers: [keeper]", "[] 20 true"},
		"a spec that is all its own":  {managed(reports, wrote("operator", 10, spec)), "", "[operator] 10 true"},
		"a spec that it generates":    {byParent + ", " + managed(helm, reports, wrote("operator", 10, spec)), "", "[operator] 10 true"},
	} {
		got := read(t, store(t, "metadata: {generation: 2, "+c.metadata+"}"), c.profile)
		assert.Equal(t, c.want, fmt.Sprint(got.StatusWriters, int(time.Since(got.Changed).Minutes()), got.OperatorMovesGeneration), name)
	}
}

func TestWhatAnOwnerAsksFor(t *testing.T) {
	for spec, want := range map[string]string{
		"{topic: orders}":                        "",
		"{size: 3}":                              "settings count",
		"{db: {replicas: 3}}":                    "settings count",
		"{queue: {size: 3}}":                     "",
		"{image: 'db:1'}":                        "settings",
		"{size: 3, image: 'db:1'}":               "settings count pods",
		"{env: " + fast + "}":                    "env",
		"{podSecurityContext: {runAsUser: 1}}":   "securityContext",
		"{proxy: {enabled: false, replicas: 1}}": "",

		"{metadata: {replicas: 1}, labels: {replicas: 1}, annotations: {replicas: 1}}": "",
		"{image: 3, repository: 'a b', storage: Keep, buffer: 1Gi, cpu: 1}":            "",
	} {
		got := read(t, store(t, "spec: "+spec), "")
		var said []string
		for word, applies := range map[string]bool{
			"settings": got.HasSettings(), "count": got.HasPodCount(), "pods": got.DescribesPods(),
			"env": got.HasFieldFor("env"), "securityContext": got.HasFieldFor("securityContext"),
		} {
			if applies {
				said = append(said, word)
			}
		}
		assert.ElementsMatch(t, strings.Fields(want), said, spec)
	}
}

func TestTheSpecOfABuiltInKindIsReadOnlyByAProfile(t *testing.T) {
	pod := store(t, "{apiVersion: v1, kind: Pod, spec: {containers: [{name: db, image: 'db:1'}]}}")
	assert.False(t, read(t, pod, "").HasSettings())
	assert.True(t, read(t, pod, "components: [{containers: spec.containers}]").HasSettings())
}

func TestWhatIsNotKnownOfAnOwnerProvesNothing(t *testing.T) {
	assert.True(t, owner.Owner{Presence: owner.Missing}.Gone())
	assert.True(t, owner.Owner{Presence: owner.NoSuchKind}.Gone())
	assert.False(t, owner.Owner{}.Gone())
	assert.False(t, owner.Owner{}.Precedes(time.Now()))
	assert.False(t, read(t, store(t, "{metadata: {generation: null}, status: {observedGeneration: 2}}"), "").Unobserved())
	assert.Nil(t, (*owner.Tree)(nil).Of(object.Ref{}))
}

func TestAnOwnerWithAnotherUIDIsMissing(t *testing.T) {
	present := read(t, store(t), "")
	assert.Equal(t, owner.Present, present.For(present.Ref).Presence)
	assert.Equal(t, owner.Missing, present.For(object.Ref{UID: "earlier"}).Presence)
}

func TestAFieldIsFoundByItsPath(t *testing.T) {
	got := read(t, store(t, "spec: {replicas: 3, version: '1.2', tool: {image: 'db:1'}, resources: {limits: {}, cpu: 1}, extra: [{name: db}]}"), "components: [{containers: spec.extra, imageTag: spec.version.tag}]")
	at := func(path string) *owner.Field { return got.At(owner.ParsePath(path, "")) }
	assert.True(t, at("spec.replicas").IsNumber())
	assert.False(t, at("spec.version").IsNumber())
	assert.False(t, at("spec.tool").IsNumber())
	assert.Nil(t, at("status.replicas"))
	assert.Nil(t, at("spec.resources.cpu"))

	// A JSON patch must know that these exist, though they have no setting.
	assert.NotNil(t, at("spec.resources.limits"))
	assert.NotNil(t, at("spec.extra"))

	assert.True(t, got.IsImageOrQuantity("spec.tool.image"))
	assert.False(t, got.IsImageOrQuantity("spec.secret.image"))
}

func TestPodTemplatesInAnOwner(t *testing.T) {
	const template = "template: {spec: {containers: [{name: db, image: a}]}}"
	for spec, want := range map[string]string{
		"{" + template + "}":                             `spec.template "" [] -1`,
		"{template: {spec: {containers: [{name: db}]}}}": "",
		"{template: {spec: {containers: [{image: a}]}}}": "",
		"{replicas: 3, suspend: true, " + template + "}": `spec.template "" [] 0`,
		"{groups: [{class: a, dnsName: true, groupName: small, replicas: 9, maxReplicas: 2, numOfHosts: 2, " + template + "}]}": `spec.groups[0].template "small" [] 4`,
		"{labels: {a: b}, startParams: {cpus: '8', a: 'true', b: 'false', c: {}}, " + template + "}":                            `spec.template "" [--cpus=8] -1`,
	} {
		got := ""
		for _, found := range owner.Templates(store(t, "spec: "+spec)) {
			got += fmt.Sprintf("%s %q %v %d", found.Path, found.Name, found.Flags, found.Replicas)
		}
		assert.Equal(t, want, got, spec)
	}
	for spec, want := range map[string]bool{
		"{selector: {}, " + template + "}": true, "{selector: {}, pods: []}": true, "{selector: {}}": false, "{" + template + "}": false,
	} {
		assert.Equal(t, want, read(t, store(t, "spec: "+spec), "").IsPodSet, spec)
	}
}

func TestWhichResourceAnOwnerBelongsTo(t *testing.T) {
	for reference, want := range map[string]string{
		"apiVersion: other.org/v1, controller: true": "top",
		"apiVersion: core.example.com/v1":            "top",
		"apiVersion: other.org/v1":                   "",
	} {
		resource := store(t, "metadata: {ownerReferences: [{kind: Platform, name: top, "+reference+"}]}")
		assert.Equal(t, want, read(t, resource, "").Parent.Name, reference)
	}
	ofBuiltIn := store(t, "{apiVersion: db.k8s.io/v1, metadata: {ownerReferences: [{apiVersion: networking.k8s.io/v1, kind: Ingress, name: top}]}}")
	assert.Empty(t, read(t, ofBuiltIn, "").Parent)
}
