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
	"github.com/stsguard/stsguard/internal/workload"
)

// templateOf returns the index of the template that a pod is made from, or -1. The pod must have the template's
// first container. Of the templates "small" and "small-gpu", the pod train-small-gpu-worker-x1 takes the second.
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

// rankOf says how well a template's name fits a pod: best as the pod's name, then as a label, then as a part of the
// pod's name. It is 0 where the pod has the name nowhere, as that pod may be from a template that was removed.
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
	for _, names := range [][]string{{"spec"}, {"metadata", "labels"}, {"metadata", "annotations"}} {
		path := field.NewPath(names...)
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
	return paths
}

// isInCommandLine is true of a command or args that the operator has wrapped in a script, as KubeRay does.
// A pod with args: ["ulimit -n 65536; serve"] meets a template with args: [serve].
func isInCommandLine(asked *field.Node, pod *object.Object, path field.Path) bool {
	if key := path.Name(len(path) - 1); key != "command" && key != "args" {
		return false
	}
	line := commandLine(pod.At(path[:len(path)-1]))
	isAbsent := func(word *field.Node) bool { return !strings.Contains(line, word.Text()) }
	return !slices.ContainsFunc(itemsOf(asked.At(path)), isAbsent)
}

// commandLine joins a container's command and args, with a space after each word.
func commandLine(container *field.Node) string {
	var line strings.Builder
	for _, word := range slices.Concat(itemsOf(container.Get("command")), itemsOf(container.Get("args"))) {
		line.WriteString(word.Text() + " ")
	}
	return line.String()
}

// lacking returns a text such as "still has 2Gi where 4Gi is asked for".
// It returns "" for all but an image or a quantity, as any other value may be secret.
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
	where := finding.Name(template.Path.String()) + finding.Path(path)
	return cmp.Or(lacking(template.Node, pod, path), "differs") + ", in " + where
}

// compareWithCustomSet goes by the pods' revision labels, or else by the templates. It trusts a status that calls
// every pod up to date, as a custom set may give single pods templates of their own.
func (g *podGroup) compareWithCustomSet(pods []workload.Pod) {
	if g.reportsUpdates && g.Status.Updated >= len(pods) {
		return
	}
	for i, pod := range g.pods {
		revision := pods[i].Revision
		hasRevisions := g.reportsUpdates && revision != "" && g.Status.UpdateRevision != ""
		if hasRevisions {
			if strings.HasSuffix(g.Status.UpdateRevision, revision) {
				continue
			}
			pods[i].Lacks = "is of an earlier revision"
		}
		if at := templateOf(pod, g.templates); at >= 0 {
			if paths := differencesFrom(g.templates[at], pod); len(paths) > 0 {
				pods[i].Lacks = describeDifference(g.templates[at], pod, paths[0])
			}
		}
	}
}

// compareWithTemplate lets the operator depart from the template. If a pod that was made after the owner's last
// change lacks an env entry too, the operator leaves that entry out, and no pod is held for it. An image must match.
func (g *podGroup) compareWithTemplate(pods []workload.Pod, f *ownerFacts) {
	template := g.templates[0]
	differences, isChoice := make([][]field.Path, len(pods)), map[string]bool{}
	for i, pod := range g.pods {
		differences[i] = differencesFrom(template, pod)
		// A pod from the very second of the change may be from before it.
		isMadeSince := !f.lastChange.at.IsZero() && pod.Created().After(f.lastChange.at)
		isNew := f.owner.Generation == 1 || isMadeSince
		for _, path := range differences[i] {
			if isNew && path.Name(len(path)-1) != "image" {
				isChoice[path.String()] = true
			}
		}
	}
	for i, paths := range differences {
		if at := slices.IndexFunc(paths, func(path field.Path) bool { return !isChoice[path.String()] }); at >= 0 {
			pods[i].Lacks = describeDifference(template, g.pods[i], paths[at])
		}
	}
}

// compareWithTies checks every pod. The ties were found on the oldest one, but after a revert a newer one differs.
func (w *Workload) compareWithTies() {
	for i, pod := range w.group.pods {
		alone, _ := workload.AsWorkload(pod.Ref, nil, 1, pod.Get("spec"))
		for k := range w.Ties.All {
			tie := &w.Ties.All[k]
			if !tie.IsSure() || w.isChoice(tie) || tie.Setting.Type == workload.Replicas || tie.IsMetIn(alone) {
				continue
			}
			w.Evidence.Pods[i].Lacks = describeUnmetTie(tie, alone)
			break
		}
	}
}

func describeUnmetTie(tie *owner.Tie, pod *workload.Workload) string {
	ownerField := finding.Name(tie.Field())
	if !tie.Setting.Type.IsShown() {
		return "lacks some of what is in " + ownerField
	}
	return fmt.Sprintf("still has %s, where %s asks for %s", shown(pod.Value(tie.Setting)), ownerField, shown(tie.Asked))
}
