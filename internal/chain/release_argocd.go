package chain

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

func (r *Release) readApplication(live *object.Object) {
	destination, status := live.Get("spec", "destination"), live.Get("status")
	server, name := destination.Get("server").Text(), destination.Get("name").Text()
	r.TargetNamespace = destination.Get("namespace").Text()
	r.IsRemote = server != "" && !strings.Contains(server, "//kubernetes.default") || name != "" && name != "in-cluster"
	r.HasInventory = status.Get("resources") != nil
	for _, resource := range status.Get("resources").Items {
		if resource.Get("hook").Text() == "true" {
			continue
		}
		version := schema.GroupVersion{Group: resource.Get("group").Text(), Version: resource.Get("version").Text()}
		r.list(object.Ref{
			APIVersion: version.String(), Kind: resource.Get("kind").Text(),
			Namespace: resource.Get("namespace").Text(), Name: resource.Get("name").Text(),
		}, resource.Get("status").Text() == "Synced")
	}
	r.addRevisions(revisionsIn(status.Get("sync"))...)
	sources := itemsOf(live.Get("spec", "sources"))
	if sources == nil {
		sources = []*field.Node{live.Get("spec", "source")}
	}
	for _, source := range sources {
		r.fetchedFrom = append(r.fetchedFrom, source.Get("repoURL").Text()+" "+source.Get("chart").Text()+" "+source.Get("targetRevision").Text())
	}

	r.Verdict = *r.applicationVerdict(live)
	for _, synced := range status.Get("operationState", "syncResult", "resources").Items {
		ref := object.Ref{APIVersion: synced.Get("group").Text() + "/", Kind: synced.Get("kind").Text(), Name: synced.Get("name").Text()}
		if synced.Get("hookType").Text() != "" && (ref.IsCustom() || workload.KindOf(ref) != nil) {
			r.Verdict.Caveats = append(r.Verdict.Caveats, finding.Name(ref.Kind+"/"+ref.Name)+" is a hook, which Argo CD does not compare with its source")
		}
	}
}

// onlyToPrune names an object that is gone from the source, if nothing else is out of sync. Otherwise it is "".
func onlyToPrune(status *field.Node) string {
	var name string
	for _, resource := range status.Get("resources").Items {
		switch {
		case resource.Get("requiresPruning").Text() == "true":
			name = finding.Name(resource.Get("kind").Text() + "/" + resource.Get("name").Text())
		case resource.Get("status").Text() == "OutOfSync":
			return ""
		}
	}
	return name
}

func revisionsIn(sync *field.Node) []string {
	var revisions []string
	for _, revision := range sync.Get("revisions").Items {
		revisions = append(revisions, revision.Text())
	}
	if one := sync.Get("revision").Text(); revisions == nil && one != "" {
		return []string{one}
	}
	return revisions
}

// applicationVerdict has no generation to go by. Argo CD notes the source that it compared with instead.
func (r *Release) applicationVerdict(live *object.Object) *Verdict {
	status := live.Get("status")
	sync, health := finding.Name(status.Get("sync", "status").Text()), finding.Name(status.Get("health", "status").Text())
	phase := status.Get("operationState", "phase").Text()
	switch {
	case live.Annotation("argocd.argoproj.io/refresh") != "":
		return because(Pending, nil, "a refresh was requested, and Argo CD has not finished it").by(ByRequest, object.Ref{})
	case !hasSourcesOf(live, status.Get("sync", "comparedTo")):
		return because(Pending, nil, "Argo CD has not compared its new source yet").by(ByRequest, object.Ref{})
	case live.Get("operation") != nil, phase == "Running", phase == "Terminating":
		return because(Pending, nil, "a sync is under way").by(ByStatus, object.Ref{})
	case (phase == "Failed" || phase == "Error") && isLastSyncCurrent(live):
		return because(Failing, nil, "its last sync failed: %s", quoted(status.Get("operationState", "message").Text()))
	case sync == "OutOfSync" && onlyToPrune(status) != "":
		return because(Pending, nil, "it is OutOfSync, as %s is no longer in its source", onlyToPrune(status)).by(ByLeftover, object.Ref{})
	case sync == "OutOfSync":
		return because(Pending, nil, "it is OutOfSync with %s", r.revisionText()).by(ByDrift, object.Ref{})
	case sync != "Synced" && firstError(status) != "":
		return because(Failing, nil, "it reports %s", firstError(status)).by(ByRevision, object.Ref{})
	case health == "Degraded":
		return because(Failing, nil, "its health is Degraded").by(ByStatus, object.Ref{})
	case sync != "Synced", health != "Healthy":
		return because(Pending, nil, "it is %s and %s", cmp.Or(sync, "not synced"), cmp.Or(health, "of unknown health")).by(ByStatus, object.Ref{})
	}
	return because(Applied, nil, "Argo CD has synced %s", r.revisionText())
}

func firstError(status *field.Node) string {
	for _, condition := range status.Get("conditions").Items {
		if conditionType := condition.Get("type").Text(); strings.HasSuffix(conditionType, "Error") {
			return quoted(conditionType + ": " + condition.Get("message").Text())
		}
	}
	return ""
}

// isLastSyncCurrent is false after a revert that makes Git match the cluster. Argo CD then starts no sync, so the failed one stays in the status.
func isLastSyncCurrent(live *object.Object) bool {
	operation := live.Get("status", "operationState")
	tried := cmp.Or(operation.Get("syncResult"), operation.Get("operation", "sync"))
	revisions := revisionsIn(tried)
	isSameRevision := revisions == nil || slices.Equal(revisions, revisionsIn(live.Get("status", "sync")))
	return isSameRevision && hasSourcesOf(live, tried)
}

// hasSourcesOf compares an Application's sources with a copy in its status. It is true where there is no copy.
func hasSourcesOf(live *object.Object, copied *field.Node) bool {
	key := "source"
	if live.Get("spec", "sources").Len() > 0 {
		key = "sources"
	}
	hasCopy := copied.Get("source") != nil || copied.Get("sources") != nil
	return !hasCopy || isSameButForEmpty(live.Get("spec", key), copied.Get(key), maxFieldDepth)
}

// isSameButForEmpty takes an empty value for an absent one. Argo CD writes its copy through Go types,
// which drop skipCrds: false and add jsonnet: {}.
func isSameButForEmpty(a, b *field.Node, depth int) bool {
	switch {
	case depth == 0:
		return field.Equal(a, b)
	case a.IsObject() || b.IsObject():
		keys := map[string]bool{}
		for _, side := range []*field.Node{a, b} {
			for key := range side.Members {
				keys[key] = true
			}
		}
		for key := range keys {
			if !isSameButForEmpty(a.Get(key), b.Get(key), depth-1) {
				return false
			}
		}
		return true
	case a.IsArray() || b.IsArray():
		return slices.EqualFunc(itemsOf(a), itemsOf(b), func(x, y *field.Node) bool { return isSameButForEmpty(x, y, depth-1) })
	}
	return field.Equal(a, b) || a == nil && b.IsZero() || b == nil && a.IsZero()
}

func itemsOf(list *field.Node) []*field.Node {
	var items []*field.Node
	for _, item := range list.Items {
		items = append(items, item)
	}
	return items
}
