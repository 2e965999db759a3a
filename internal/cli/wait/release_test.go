package wait_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/apistub"
)

func TestAReleaseIsFollowedToItsPods(t *testing.T) {
	const (
		ready       = "observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]"
		helmRelease = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop, namespace: shop, generation: 1}, status: {" + ready + "}}"
		listsStore  = "status: {inventory: {entries: [{id: shop_db_example.com_Store, v: v1}, {id: shop_db__ConfigMap, v: v1}]}}"
		marks       = "metadata: {labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: shop}}"
		asksForMore = "spec: {image: 'example/db:2'}"

		kustomization = `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: all, namespace: shop, generation: 1}, status: {` + ready + `,
			inventory: {entries: [{id: shop_shop_helm.toolkit.fluxcd.io_HelmRelease, v: v2}, {id: shop_all_kustomize.toolkit.fluxcd.io_Kustomization, v: v1}]}}}`
		application = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: shop},
			spec: {source: {targetRevision: v1}, destination: {server: "https://kubernetes.default.svc"}},
			status: {sync: {status: Synced, comparedTo: {source: {targetRevision: v1}}}, health: {status: Healthy},
				resources: [{group: example.com, version: v1, kind: Store, namespace: shop, name: db}]}}`
	)
	const (
		requested  = "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}"
		syncFailed = "status: {operationState: {phase: Failed, syncResult: {revision: aaaa}}}"
		repository = `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: git, namespace: shop}, status: {artifact: {revision: 'main@sha1:aaaa1111'}}}`
	)
	fromGit := apistub.With(kustomization, "spec: {sourceRef: {kind: GitRepository, name: git}}",
		"status: {lastAppliedRevision: 'main@sha1:aaaa1111', lastAttemptedRevision: 'main@sha1:aaaa1111'}")
	parent := apistub.With(application, `{metadata: {name: apps},
		status: {sync: {revision: bbbb}, resources: [{group: argoproj.io, version: v1alpha1, kind: Application, namespace: shop, name: shop}]}}`)
	withValues := apistub.With(helmRelease, listsStore, "spec: {valuesFrom: [{kind: ConfigMap, name: values}]}",
		"metadata: {managedFields: [{manager: helm-controller, subresource: status, time: '"+apistub.Ago(10*time.Minute)+"'}]}")
	valuesOf := func(age time.Duration) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: shop,
			managedFields: [{manager: kustomize-controller, time: '` + apistub.Ago(age) + `', fieldsV1: {"f:data": {"f:a": {}}}}]}}`
	}
	listing, lagging := apistub.With(helmRelease, listsStore), apistub.With(store, asksForMore)
	onDelete := apistub.Set("db", marks, "{spec: {updateStrategy: {type: OnDelete}}, status: {updatedReplicas: 0, updateRevision: b}}")
	for name, row := range map[string]struct {
		target string
		live   []string
		done   bool
		says   string
	}{
		"all is applied":           {"helmrelease/shop", []string{listing, store, set}, true, "shop/Store/db: Complete"},
		"its owner lags":           {"helmrelease/shop", []string{listing, lagging, set}, false, "spec.image asks for example/db:2"},
		"by the owner's marks":     {"helmrelease/shop", []string{helmRelease, apistub.With(lagging, marks), set}, false, "spec.image asks for example/db:2"},
		"by a set's marks":         {"helmrelease/shop", []string{helmRelease, onDelete}, false, "OnDelete"},
		"a new generation":         {"helmrelease/shop", []string{apistub.With(listing, "metadata: {generation: 2}"), store, set}, false, "generation 2"},
		"it is not ready":          {"helmrelease/shop", []string{apistub.With(listing, "status: {conditions: [{type: Ready, status: 'False', message: hook failed}]}"), store, set}, false, "hook failed"},
		"it is suspended":          {"helmrelease/shop", []string{apistub.With(listing, "spec: {suspend: true}"), store, set}, false, "suspended"},
		"through a Kustomization":  {"kustomization/all", []string{kustomization, listing, lagging, set}, false, "spec.image asks for example/db:2"},
		"an Application":           {"application/shop", []string{application, store, set}, true, "shop/Store/db: Complete"},
		"its owner lags too":       {"application/shop", []string{application, lagging, set}, false, "spec.image asks for example/db:2"},
		"its source is new":        {"application/shop", []string{apistub.With(application, "spec: {source: {targetRevision: v2}}"), store, set}, false, "has not compared"},
		"a reconcile is asked for": {"helmrelease/shop", []string{apistub.With(listing, requested), store, set}, false, "was requested"},
		"and was answered":         {"helmrelease/shop", []string{apistub.With(listing, requested, "status: {lastHandledReconcileAt: now}"), store, set}, true, "Flux has applied"},
		"it reconciles beside an old Ready": {"helmrelease/shop", []string{
			apistub.With(listing, "status: {conditions: [{type: Ready, status: 'True'}, {type: Reconciling, status: 'True'}]}"), store, set,
		}, false, "ReleaseNotApplied"},
		"its source is as applied": {"kustomization/all", []string{fromGit, repository, listing, store, set}, true, "Kustomization/all is at main@sha1:aaaa1111"},
		"its source is ahead":      {"kustomization/all", []string{fromGit, apistub.With(repository, "status: {artifact: {revision: 'main@sha1:bbbb2222'}}"), listing, store, set}, false, "GitRepository/git has main@sha1:bbbb2222"},
		"its source is asked":      {"kustomization/all", []string{fromGit, apistub.With(repository, requested), listing, store, set}, false, "GitRepository/git was requested"},
		"its source fails":         {"kustomization/all", []string{fromGit, apistub.With(repository, "status: {conditions: [{type: Ready, status: 'False'}]}"), listing, store, set}, false, "its source GitRepository/git reports Ready=False"},
		"its source is gone":       {"kustomization/all", []string{fromGit, listing, store, set}, false, "does not exist"},
		"its values are newer":     {"helmrelease/shop", []string{withValues, valuesOf(time.Minute), store, set}, false, "ConfigMap/values has changed"},
		"its values are older":     {"helmrelease/shop", []string{withValues, valuesOf(time.Hour), store, set}, true, "Flux has applied"},
		"a child is behind":        {"application/apps", []string{parent, apistub.With(application, "status: {sync: {revision: aaaa}}"), store, set}, false, "at aaaa, and not at bbbb"},
		"a child is level":         {"application/apps", []string{parent, apistub.With(application, "status: {sync: {revision: bbbb}}"), store, set}, true, "Application/shop is at bbbb"},
		"only pruning is left": {"application/shop", []string{
			apistub.With(application, "status: {sync: {status: OutOfSync}, resources: [{kind: ConfigMap, name: old, requiresPruning: true}]}"),
		}, false, "ConfigMap/old is no longer in its source"},
		"a hook is not compared": {"application/shop", []string{
			apistub.With(application, "status: {operationState: {syncResult: {resources: [{group: example.com, kind: Store, name: other, hookType: PreSync}]}}}"), store, set,
		}, true, "Store/other is a hook"},
		"a refresh is asked for": {"application/shop", []string{apistub.With(application, "metadata: {annotations: {argocd.argoproj.io/refresh: normal}}"), store, set}, false, "was requested"},
		"its copy differs in empty values": {"application/shop", []string{
			apistub.With(application, "spec: {source: {path: '', helm: {skipCrds: false}}}", "status: {sync: {comparedTo: {source: {directory: {jsonnet: {}}}}}}"), store, set,
		}, true, "Argo CD has synced"},
		"a value was emptied":         {"application/shop", []string{apistub.With(application, "status: {sync: {comparedTo: {source: {helm: {skipCrds: true}}}}}"), store, set}, false, "has not compared"},
		"this revision's sync failed": {"application/shop", []string{apistub.With(application, syncFailed, "status: {sync: {revision: aaaa}}"), store, set}, false, "argocd app sync shop/shop"},
		"an earlier one's did":        {"application/shop", []string{apistub.With(application, syncFailed, "status: {sync: {revision: bbbb}}"), store, set}, true, "is at bbbb"},
		"it is out of sync":           {"application/shop", []string{apistub.With(application, "status: {sync: {status: OutOfSync}}"), store, set}, false, "OutOfSync"},
	} {
		done, output, err := run(t, apistub.New(t, append(row.live, pod)...), flags{Strict: true}, nil, row.target)
		require.NoError(t, err, name)
		require.Equal(t, row.done, done, "%s: %s", name, output)
		require.Contains(t, output, row.says, name)
		if !strings.Contains(name, "owner") && !strings.Contains(name, "through") {
			require.NotRegexp(t, "Owner[A-Z]", output, name)
		}
	}

	done, output, err := run(t, apistub.New(t, listing, lagging, set, pod), flags{}, []string{helmRelease})
	require.NoError(t, err)
	require.False(t, done, "in a manifest it is followed too: %s", output)

	_, _, err = run(t, apistub.New(t, apistub.With(listing, "spec: {kubeConfig: {secretRef: {name: other}}}")), flags{}, nil, "helmrelease/shop")
	require.ErrorContains(t, err, "deploys to another cluster")
}
