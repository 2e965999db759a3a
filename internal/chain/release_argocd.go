package chain

import (
	"cmp"
	"maps"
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
	isOtherServer := server != "" && !strings.Contains(server, "//kubernetes.default")
	isOtherName := name != "" && name != "in-cluster"
	r.IsRemote = isOtherServer || isOtherName
	r.HasInventory = status.Get("resources") != nil
	for _, resource := range status.Get("resources").Items {
		if resource.Get("hook").Text() != "true" {
			r.list(resourceRef(resource), resource.Get("status").Text() == "Synced")
		}
	}
	r.addRevisions(revisionsIn(status.Get("sync"))...)
	sources := itemsOf(live.Get("spec", "sources"))
	if sources == nil {
		sources = []*field.Node{live.Get("spec", "source")}
	}
	for _, source := range sources {
		repository := source.Get("repoURL").Text() + " " + source.Get("chart").Text()
		r.fetchedFrom = append(r.fetchedFrom, repository+" "+source.Get("targetRevision").Text())
	}

	r.Verdict = *r.applicationVerdict(live)
	for _, synced := range status.Get("operationState", "syncResult", "resources").Items {
		ref := resourceRef(synced)
		mayRunPods := ref.IsCustom() || workload.KindOf(ref) != nil
		if mayRunPods && synced.Get("hookType").Text() != "" {
			caveat := finding.Name(ref.Kind+"/"+ref.Name) + " is a hook, which Argo CD does not compare with its source"
			r.Verdict.Caveats = append(r.Verdict.Caveats, caveat)
		}
	}
}

func resourceRef(resource *field.Node) object.Ref {
	version := schema.GroupVersion{Group: resource.Get("group").Text(), Version: resource.Get("version").Text()}
	return object.Ref{
		APIVersion: version.String(), Kind: resource.Get("kind").Text(),
		Namespace: resource.Get("namespace").Text(), Name: resource.Get("name").Text(),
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

// applicationVerdict has no observedGeneration to go by. Argo CD notes the source that it compared with instead.
func (r *Release) applicationVerdict(live *object.Object) *Verdict {
	status := live.Get("status")
	sync := cmp.Or(finding.Name(status.Get("sync", "status").Text()), "not synced")
	health := cmp.Or(finding.Name(status.Get("health", "status").Text()), "of unknown health")
	phase := status.Get("operationState", "phase").Text()
	hasSyncFailed := phase == "Failed" || phase == "Error"
	switch {
	case live.Annotation("argocd.argoproj.io/refresh") != "":
		return because(Pending, "a refresh was requested, and Argo CD has not finished it").by(ByRequest)
	case !hasSourcesOf(live, status.Get("sync", "comparedTo")):
		return because(Pending, "Argo CD has not compared its new source yet").by(ByRequest)
	case live.Get("operation") != nil, phase == "Running", phase == "Terminating":
		return because(Pending, "a sync is under way").by(ByStatus)
	case hasSyncFailed && isLastSyncCurrent(live):
		return because(Failing, "its last sync failed: %s", quoted(status.Get("operationState", "message").Text()))
	case sync == "OutOfSync" && onlyToPrune(status) != "":
		return because(Pending, "it is OutOfSync, as %s is no longer in its source", onlyToPrune(status)).by(ByLeftover)
	case sync == "OutOfSync":
		return because(Pending, "it is OutOfSync with %s", r.revisionText()).by(ByDrift)
	case sync != "Synced" && firstError(status) != "":
		return because(Failing, "it reports %s", firstError(status)).by(ByRevision)
	case health == "Degraded":
		return because(Failing, "its health is Degraded").by(ByStatus)
	case sync != "Synced", health != "Healthy":
		return because(Pending, "it is %s and %s", sync, health).by(ByStatus)
	}
	return because(Applied, "Argo CD has synced %s", r.revisionText())
}

func firstError(status *field.Node) string {
	for _, condition := range status.Get("conditions").Items {
		if conditionType := condition.Get("type").Text(); strings.HasSuffix(conditionType, "Error") {
			return quoted(conditionType + ": " + condition.Get("message").Text())
		}
	}
	return ""
}

// isLastSyncCurrent is false after a revert that makes Git match the cluster.
// Argo CD then starts no sync, so the failed one stays in the status.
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
		members := maps.Collect(a.Members)
		maps.Insert(members, b.Members)
		for key := range members {
			if !isSameButForEmpty(a.Get(key), b.Get(key), depth-1) {
				return false
			}
		}
		return true
	case a.IsArray() || b.IsArray():
		isSame := func(x, y *field.Node) bool { return isSameButForEmpty(x, y, depth-1) }
		return slices.EqualFunc(itemsOf(a), itemsOf(b), isSame)
	case a == nil || b == nil:
		return a == b || cmp.Or(a, b).IsZero()
	}
	return field.Equal(a, b)
}

func itemsOf(list *field.Node) []*field.Node {
	var items []*field.Node
	for _, item := range list.Items {
		items = append(items, item)
	}
	return items
}
