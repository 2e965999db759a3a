package explain_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestAWorkloadIsCleanOnlyIfItRunsWhatItsSourceSays(t *testing.T) {
	const (
		ready       = "status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}"
		byFlux      = "metadata: {labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: shop}}"
		byParent    = "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: all, kustomize.toolkit.fluxcd.io/namespace: shop}}"
		byArgo      = "metadata: {annotations: {argocd.argoproj.io/tracking-id: 'shop:example.com/Store:shop/db'}}"
		application = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: gitops},
			status: {sync: {status: OutOfSync}, health: {status: Healthy}}}`
		image = `fieldsV1: {"f:spec": {"f:image": {}}}`
	)
	release := apistub.With("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop, namespace: shop, generation: 1}}", ready)
	parent := apistub.With(release, "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: all}}")
	calling := func(status string) string {
		return apistub.With(application, "status: {resources: [{group: example.com, kind: Store, namespace: shop, name: db, status: "+status+"}]}")
	}
	writtenBy := func(entries ...string) string {
		return apistub.With(byFlux, "metadata: {managedFields: [{"+strings.Join(entries, "}, {")+"}]}")
	}
	patch := "manager: kubectl-patch, operation: Update, time: '" + apistub.Ago(10*time.Minute) + "', " + image
	later := "time: '" + apistub.Ago(time.Minute) + `', fieldsV1: {"f:spec": {"f:replicas": {}}}`
	byController := func(age time.Duration) string {
		return "manager: helm-controller, operation: Apply, time: '" + apistub.Ago(age) + `', fieldsV1: {"f:metadata": {"f:labels": {}}}`
	}
	settings, err := config.Load("")
	require.NoError(t, err)
	for name, row := range map[string]struct {
		owner    string
		releases []string
		isClean  bool
		says     string
	}{
		"applied":                 {byFlux, []string{release}, true, "HelmRelease/shop is Applied"},
		"not saved":               {byFlux, nil, true, "HelmRelease shop/shop was not read"},
		"skipped":                 {apistub.With(byParent, "metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}"), []string{parent}, false, "it skips Store/db"},
		"rolled back by hand":     {writtenBy(byController(time.Hour), strings.Replace(patch, "kubectl-patch", "helm", 1)), []string{release}, false, "shop -n shop --force"},
		"moved from Helm to Flux": {writtenBy(byController(time.Minute), strings.Replace(patch, "kubectl-patch", "helm", 1)), nil, true, "up to date"},
		"suspended":               {byFlux, []string{apistub.With(release, "spec: {suspend: true}")}, false, "flux resume helmrelease shop -n shop"},
		"rolled back": {byFlux, []string{
			apistub.With(release, "status: {conditions: [{type: Ready, status: 'False'}, {type: Remediated, status: 'True'}]}"),
		}, false, "the HelmRelease was rolled back"},
		"below a suspended Kustomization": {byFlux, []string{apistub.With(release, byParent), apistub.With(parent, "spec: {suspend: true}")}, false, "the Kustomization is suspended"},
		"in Flux's reconcile at each interval": {byParent, []string{
			apistub.With(parent, "status: {lastAppliedRevision: a, lastAttemptedRevision: a, conditions: [{type: Ready, status: Unknown}]}"),
		}, true, "up to date"},
		"in that of a new commit": {byParent, []string{
			apistub.With(parent, "status: {lastAppliedRevision: a, lastAttemptedRevision: b, conditions: [{type: Ready, status: Unknown}]}"),
		}, false, "has not applied its source yet"},
		"OutOfSync":                         {byArgo, []string{calling("OutOfSync")}, false, "argocd app diff gitops/shop"},
		"a neighbour is OutOfSync":          {byArgo, []string{calling("Synced")}, true, "calls Store/db Synced"},
		"another team's Application is":     {byArgo, []string{application}, true, "up to date"},
		"patched":                           {writtenBy(patch), nil, false, "spec.image (kubectl-patch)"},
		"patched, and deployed since":       {writtenBy(patch, "manager: helm-controller, operation: Apply, "+later), nil, false, "patched by hand"},
		"patched, and the source agrees":    {writtenBy(patch, "manager: helm-controller, operation: Apply, "+image), nil, true, "up to date"},
		"patched, and deployed client-side": {writtenBy(patch, "manager: helm-controller, operation: Update, "+later), nil, true, "which the source may have by now"},
		"patched, and no tool deploys it":   {apistub.With(writtenBy(patch), "metadata: {labels: null}"), nil, true, "up to date"},
		"scaled by an autoscaler":           {writtenBy("manager: kube-controller-manager, " + later), nil, true, "up to date"},
		"created by hand, and adopted": {
			writtenBy("manager: kubectl-create, time: '" + apistub.AnHourAgo() + `', fieldsV1: {"f:spec": {".": {}, "f:image": {}}}`), nil, true, "up to date",
		},
	} {
		saved := slices.Concat(row.releases, []string{apistub.Owner("Store", "db", row.owner), apistub.Set("db", apistub.OwnedBy("Store", "db")), apistub.Pod("db")})
		contents, err := cluster.ReadManifest(strings.NewReader(strings.Join(saved, "\n---\n")))
		require.NoError(t, err)
		scanned, err := explain.OpenFile(contents, settings.Settings).Scan(t.Context(), cluster.Query{})
		require.NoError(t, err)
		explained, err := explain.OpenFile(contents, settings.Settings).Explain(t.Context(), cluster.Query{}, "db")
		require.NoError(t, err)
		var page strings.Builder
		require.NoError(t, explain.NewPrinter(&page, explain.Text).Explain(explained))
		require.Equal(t, row.isClean, scanned.Items[0].IsClean(), "%s: %s", name, &page)
		require.Equal(t, row.isClean, explained.Items[0].IsClean(), name)
		require.Contains(t, page.String(), row.says, name)
	}
}
