package chain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// templateOf returns the index of the template that a pod is made from, or -1. That one's first container is in the pod.
// Of the entries "small" and "small-gpu", the pod train-small-gpu-worker-x1 takes the second.
func templateOf(pod *object.Object, templates []owner.Template) int {
	best, bestRank := -1, 0
	for i, template := range templates {
		if pod.Get("spec", "containers").Named(firstContainer(template.Get("spec"))) == nil {
			continue
		}
		if rank := rankOf(pod, template); rank > bestRank {
			best, bestRank = i, rank
		}
	}
	return best
}

// rankOf is 0 for an entry whose name the pod has nowhere. That pod may be of an entry that was removed.
func rankOf(pod *object.Object, template owner.Template) int {
	const byLabel, byOwnName = 1000, 2000
	switch {
	case template.Name == "":
		return 1
	case template.Name == pod.Ref.Name:
		return byOwnName
	case slices.Contains(slices.Collect(maps.Values(pod.Labels())), template.Name):
		return byLabel + len(template.Name)
	case strings.Contains("-"+pod.Ref.Name+"-", "-"+template.Name+"-"):
		return 1 + len(template.Name)
	}
	return 0
}

// differencesFrom lists what a pod lacks of a template. Operators and webhooks may add to a pod.
func differencesFrom(template owner.Template, pod *object.Object) []field.Path {
	asked, compared := throughType(template.Node, &corev1.PodTemplateSpec{}), Manifest{Live: pod}
	var paths []field.Path
	for _, path := range []field.Path{field.NewPath("spec"), field.NewPath("metadata", "labels"), field.NewPath("metadata", "annotations")} {
		if part := asked.At(path); part != nil {
			paths = append(paths, compared.compare(part, pod.At(path), path)...)
		}
	}
	paths = slices.DeleteFunc(paths, func(path field.Path) bool { return isInCommandLine(asked, pod, path) })
	line := commandLine(pod.Get("spec", "containers").Named(firstContainer(template.Get("spec"))))
	for _, flag := range template.Flags {
		if name, _, _ := strings.Cut(flag, "="); !strings.Contains(line, flag+" ") {
			paths = append(paths, field.NewPath(name))
		}
	}
	// What may be shown says most, so it comes first.
	slices.SortStableFunc(paths, func(a, b field.Path) int {
		return cmp.Compare(len(lacking(asked, pod, b)), len(lacking(asked, pod, a)))
	})
	return paths
}

// isInCommandLine is true of a command or args that the operator has wrapped in a script of its own, as KubeRay does.
func isInCommandLine(asked *field.Node, pod *object.Object, path field.Path) bool {
	if key := path.Name(len(path) - 1); key != "command" && key != "args" {
		return false
	}
	line := commandLine(pod.At(path[:len(path)-1]))
	return !slices.ContainsFunc(itemsOf(asked.At(path)), func(word *field.Node) bool { return !strings.Contains(line, word.Text()) })
}

// commandLine has a space after each word of a container's command and args.
func commandLine(container *field.Node) string {
	var line strings.Builder
	for _, word := range slices.Concat(itemsOf(container.Get("command")), itemsOf(container.Get("args"))) {
		line.WriteString(word.Text() + " ")
	}
	return line.String()
}

// lacking returns "has 2Gi where 4Gi is asked for" for an image or a quantity. It is "" for a value that may be secret.
func lacking(asked *field.Node, pod *object.Object, path field.Path) string {
	if path.Name(len(path)-1) != "image" && path.Name(len(path)-3) != "resources" {
		return ""
	}
	return fmt.Sprintf("still has %s where %s is asked for", shown(pod.At(path).Text()), shown(asked.At(path).Text()))
}

func describeDifference(template owner.Template, pod *object.Object, path field.Path) string {
	if flag := path.Name(0); strings.HasPrefix(flag, "--") {
		return "was not started with the " + finding.Name(flag) + " that is asked for"
	}
	return cmp.Or(lacking(template.Node, pod, path), "differs") + ", in " + finding.Name(template.Path.String()) + finding.Path(path)
}

// compareWithSet trusts a status that calls every pod up to date, as a set may give single pods templates of their own.
func (g *podGroup) compareWithSet(pods []workload.Pod) {
	if g.reportsUpdates && g.Status.Updated >= len(pods) {
		return
	}
	for i, pod := range g.pods {
		revision := pods[i].Revision
		hasRevisions := g.reportsUpdates && revision != "" && g.Status.UpdateRevision != ""
		if hasRevisions && !strings.HasSuffix(g.Status.UpdateRevision, revision) {
			pods[i].Lacks = "is of an earlier revision"
		}
		if at := templateOf(pod, g.templates); at >= 0 && (!hasRevisions || pods[i].Lacks != "") {
			if paths := differencesFrom(g.templates[at], pod); len(paths) > 0 {
				pods[i].Lacks = describeDifference(g.templates[at], pod, paths[0])
			}
		}
	}
}

// compareWithTemplate takes a difference for the operator's choice if a pod that it has made since the owner's last change has it too.
// An image never is.
func (g *podGroup) compareWithTemplate(pods []workload.Pod, j *judging) {
	template := g.templates[0]
	differences, isChoice := make([][]field.Path, len(pods)), map[string]bool{}
	for i, pod := range g.pods {
		differences[i] = differencesFrom(template, pod)
		// A pod from the very second of the change may be from before it.
		isNew := j.owner.Generation == 1 || !j.change.at.IsZero() && pod.Created().After(j.change.at)
		for _, path := range differences[i] {
			isChoice[path.String()] = isChoice[path.String()] || isNew && path.Name(len(path)-1) != "image"
		}
	}
	for i, paths := range differences {
		if at := slices.IndexFunc(paths, func(path field.Path) bool { return !isChoice[path.String()] }); at >= 0 {
			pods[i].Lacks = describeDifference(template, g.pods[i], paths[at])
		}
	}
}

// compareWithTies goes through all pods, as the ties were found on the oldest. After a revert it is a newer one that differs.
func (w *Workload) compareWithTies() {
	for i, pod := range w.group.pods {
		alone, _ := workload.AsWorkload(pod.Ref, nil, 1, pod.Get("spec"))
		for k := range w.Ties.All {
			binding := &w.Ties.All[k]
			isChoice := slices.ContainsFunc(w.Links, func(link Link) bool { return link.Setting == binding.Setting && link.Guess })
			if !binding.IsSure() || isChoice || binding.Setting.Type == workload.Replicas || binding.IsMetIn(alone) {
				continue
			}
			lacks := "lacks some of what is in " + finding.Name(binding.Field())
			if binding.Setting.Type.IsShown() {
				lacks = fmt.Sprintf("still has %s, where %s asks for %s", shown(alone.Value(binding.Setting)), finding.Name(binding.Field()), shown(binding.Asked))
			}
			w.Evidence.Pods[i].Lacks = cmp.Or(w.Evidence.Pods[i].Lacks, lacks)
		}
	}
}

// followTemplate keeps one tie for a whole template. A pod that has more than the template looks like one that the
// operator has added to, so what was taken out of the template stays open until every pod is newer than that change.
func (t tying) followTemplate() {
	template := t.w.group.templates[0]
	next := rolloutcheck.Tie{
		Setting: rolloutcheck.Setting{Type: workload.PodField.String(), Key: "spec"},
		Fields:  []string{template.Path.String()}, Asked: rolloutcheck.ScalarsOf(t.owner.Ref.UID, template.Node),
	}
	for _, earlier := range t.w.recorded.Ties {
		earlier.OpenAt = cmp.Or(earlier.OpenAt, t.owner.Generation)
		opened := t.change.at
		if i := slices.IndexFunc(t.record.changes, func(change rolloutcheck.Change) bool { return change.Generation <= earlier.OpenAt }); i >= 0 {
			opened = t.record.changes[i].Time.Time
		}
		if !next.Asked.Includes(earlier.Asked) && len(t.w.group.pods) > 0 && t.w.Created.Before(opened) && !t.isAccepted() {
			next = earlier
		}
	}
	t.w.recorded.Ties = []rolloutcheck.Tie{next}
}
