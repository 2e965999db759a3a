package owner_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/test/apistub"
)

const (
	byHelm          = "annotations: {meta.helm.sh/release-name: orders, meta.helm.sh/release-namespace: shop}"
	byKustomization = "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux}"
	byHelmRelease   = "labels: {helm.toolkit.fluxcd.io/name: orders, helm.toolkit.fluxcd.io/namespace: shop}"
	byParent        = "ownerReferences: [{apiVersion: example.com/v1, kind: Platform, name: top, controller: true}]"
)

// wrote is an entry of managedFields from so many minutes ago. The owner was created 60 minutes ago.
func wrote(manager string, minutes time.Duration, fields string, members ...string) string {
	return fmt.Sprintf("{manager: %s, time: %q, fieldsV1: {%s}, %s}", manager, apistub.Ago(minutes*time.Minute), fields, strings.Join(members, ", "))
}

func managed(entries ...string) string { return "managedFields: [" + strings.Join(entries, ", ") + "]" }

func TestWhichReleaseDeploysAnOwner(t *testing.T) {
	tracked := func(id string) string { return "annotations: {argocd.argoproj.io/tracking-id: '" + id + "'}" }
	instance := func(manager string) string {
		return "labels: {app.kubernetes.io/instance: orders}, " + managed(wrote(manager, 1, ""))
	}
	helm, argo := owner.Origin{Tool: owner.Helm, Namespace: "shop", Name: "orders"}, owner.Origin{Tool: owner.ArgoCD, Name: "orders"}
	const disabled = ", annotations: {kustomize.toolkit.fluxcd.io/reconcile: Disabled}"
	applied := managed(wrote("helm", 1, "", "operation: Apply"))
	for metadata, want := range map[string]owner.Origin{
		applied: {},
		byHelm + ", " + managed(wrote("helm", 1, "", "operation: Update"), wrote("kubectl", 1, "", "operation: Apply")): helm,
		byHelm + ", " + applied:       {Tool: owner.Helm, Namespace: "shop", Name: "orders", AppliesServerSide: true},
		byHelm + ", " + byHelmRelease: {Tool: owner.FluxHelmRelease, Namespace: "shop", Name: "orders"},
		byHelmRelease + disabled:      {Tool: owner.FluxHelmRelease, Namespace: "shop", Name: "orders"},
		byKustomization:               {Tool: owner.FluxKustomization, Namespace: "flux", Name: "apps"},
		byKustomization + disabled:    {Tool: owner.FluxKustomization, Namespace: "flux", Name: "apps", SkippedBy: "kustomize.toolkit.fluxcd.io/reconcile=disabled"},

		tracked("orders:example.com/Store:shop/app"):      argo,
		tracked("team_orders:example.com/Store:shop/app"): {Tool: owner.ArgoCD, Namespace: "team", Name: "orders"},
		tracked("orders:example.com/Platform:shop/app"):   {},
		tracked("orders:example.com/Store:shop/other"):    {},
		"labels: {argocd.argoproj.io/instance: orders}":   argo,
		instance("argocd-controller"):                     argo,
		instance("argocd-operator"):                       {},
		instance("kubectl"):                               {},
	} {
		assert.Equal(t, want, owner.OriginOf(store(t, "metadata: {"+metadata+"}")), metadata)
	}
}

func TestAnOriginNamesItsRelease(t *testing.T) {
	flux, argo := owner.Origin{Tool: owner.FluxHelmRelease, Namespace: "shop", Name: "orders"}, owner.Origin{Tool: owner.ArgoCD, Name: "orders"}
	assert.Equal(t, "argocd", argo.Ref().Namespace)
	assert.True(t, argo.Is(argo.Ref()))
	assert.True(t, flux.Is(flux.Ref()))
	for _, other := range []owner.Origin{
		{Tool: owner.FluxKustomization, Namespace: "shop", Name: "orders"},
		{Tool: owner.FluxHelmRelease, Namespace: "other", Name: "orders"},
		{Tool: owner.FluxHelmRelease, Namespace: "shop", Name: "other"},
	} {
		assert.False(t, flux.Is(other.Ref()), other)
	}
	assert.False(t, owner.Origin{}.Is(object.Ref{}))
}

func TestWhichFieldsOfAnOwnerWerePatchedByHand(t *testing.T) {
	const (
		image, labels = `"f:spec": {"f:image": {}}`, `"f:metadata": {"f:labels": {}}`
		annotation    = `"f:metadata": {"f:annotations": {"f:kubectl.kubernetes.io/last-applied-configuration": {}}}`
		whole         = `"f:spec": {".": {}, "f:image": {}}`
	)
	patch := wrote("kubectl-patch", 10, image)
	byArgo := func(declared string) string {
		return `labels: {argocd.argoproj.io/instance: orders},
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"image":"` + declared + `"}}'}`
	}
	argo := wrote("argocd-controller", 5, annotation, "operation: Update")
	for name, c := range map[string]struct{ metadata, entries, want string }{
		"a patch":                         {byHelm, patch, "[{kubectl-patch [spec.image] false}]"},
		"not if nothing deploys it":       {"labels: {}", patch, "[]"},
		"not if it is generated":          {byHelm + ", " + byParent, patch, "[]"},
		"not by a controller":             {byHelm, wrote("updater", 10, image), "[]"},
		"not outside the spec":            {byHelm, wrote("kubectl-annotate", 10, `"f:metadata": {"f:annotations": {"f:meta.helm.sh/release-name": {}}}`), "[]"},
		"not if the tool holds it too":    {byHelm, patch + ", " + wrote("helm", 20, image), "[]"},
		"not by the creator":              {byHelm, wrote("kubectl-create", 70, whole), "[]"},
		"by the creator, later":           {byHelm, wrote("kubectl", 10, whole), "[{kubectl [spec.image] false}]"},
		"in the second of its creation":   {byHelm, wrote("kubectl-patch", 70, image), "[{kubectl-patch [spec.image] false}]"},
		"before a client-side upgrade":    {byHelm, patch + ", " + wrote("helm", 5, labels, "operation: Update"), "[{kubectl-patch [spec.image] true}]"},
		"after one":                       {byHelm, patch + ", " + wrote("helm", 20, labels, "operation: Update"), "[{kubectl-patch [spec.image] false}]"},
		"before a server-side upgrade":    {byHelm, patch + ", " + wrote("helm", 5, labels, "operation: Apply"), "[{kubectl-patch [spec.image] false}]"},
		"before a controller's write":     {byHelm, patch + ", " + wrote("updater", 5, labels, "operation: Update"), "[{kubectl-patch [spec.image] false}]"},
		"not with the value last applied": {byArgo("db:2"), patch + ", " + argo, "[]"},
		"with another value":              {byArgo("db:1"), patch + ", " + argo, "[{kubectl-patch [spec.image] false}]"},
		"by helm, behind Flux's back":     {byHelmRelease, wrote("helm", 10, image) + ", " + wrote("helm-controller", 20, labels), "[{helm [spec.image] false}]"},
		"not by helm before the move":     {byHelmRelease, wrote("helm", 30, image) + ", " + wrote("helm-controller", 20, labels), "[]"},
		"not if Flux holds it too":        {byHelmRelease, patch + ", " + wrote("helm-controller", 20, image), "[]"},
	} {
		resource := store(t, "spec: {image: 'db:2'}", "metadata: {"+c.metadata+", "+managed(c.entries)+"}")
		assert.Equal(t, c.want, fmt.Sprint(read(t, resource, "").HandPatches), name)
	}
}

func TestAReplacedSpecIsListedOnlyInPart(t *testing.T) {
	var spec, held []string
	for i := range 50 {
		spec, held = append(spec, fmt.Sprintf("a%d: 1", i)), append(held, fmt.Sprintf(`"f:a%d": {}`, i))
	}
	entry := wrote("kubectl-replace", 10, `"f:spec": {`+strings.Join(held, ", ")+"}")
	resource := store(t, "spec: {"+strings.Join(spec, ", ")+"}", "metadata: {"+byHelm+", "+managed(entry)+"}")
	assert.Len(t, read(t, resource, "").HandPatches[0].Fields, 10)
}
