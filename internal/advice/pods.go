package advice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// pods returns the set's own, each set against the template and its Events.
func (c *Stored) pods(around evidence) []workload.Pod {
	pods := workload.OwnPods(c.workload.Ref, around.Pods)
	for i, pod := range pods {
		if c.isOnTemplate(pod) {
			pods[i].Edit = pod.EditAgainst(c.workload.Containers)
		}
		for _, warning := range latestWarnings(around.Warnings, object.Ref{Kind: "Pod", Name: pod.Name, UID: pod.UID}, 1) {
			pods[i].Warning = warning.String()
		}
	}
	return pods
}

func (c *Stored) isOnTemplate(pod workload.Pod) bool {
	return c.workload.Status.Describes() && pod.Revision == c.workload.Status.UpdateRevision && !pod.Terminating
}

// strangers leaves out orphans, which the set adopts, and the pods of its own predecessor, which are on their way out.
func (c *Stored) strangers(around evidence) []workload.Pod {
	return slices.DeleteFunc(slices.Clone(around.Pods), func(pod workload.Pod) bool { return pod.Controller.Kind == "" || pod.Controller.IsSet() })
}

func (c *Stored) notes(around evidence) []string {
	var notes, resized []string
	var resize string
	pods := workload.OwnPods(c.workload.Ref, around.Pods)
	for _, pod := range pods {
		if found := pod.ResizeAgainst(c.workload.Containers); found != "" && c.isOnTemplate(pod) {
			resize, resized = cmp.Or(resize, found), append(resized, pod.Name)
		}
	}
	if resized != nil {
		notes = append(notes, fmt.Sprintf("The resources of %s are not the template's: %s. An autoscaler or an in-place resize does that on purpose, so it is no fault.",
			text.Fold(resized, 60, finding.Name), resize))
	}
	for _, name := range slices.Sorted(maps.Keys(around.ConfigMaps)) {
		older := slices.DeleteFunc(slices.Clone(pods), func(pod workload.Pod) bool {
			return pod.Started.IsZero() || !around.ConfigMaps[name].After(pod.Started)
		})
		if len(older) > 0 {
			notes = append(notes, fmt.Sprintf("ConfigMap %s changed after %s started. A program that does not reload it by itself has the old settings until it is restarted.",
				finding.Name(name), text.Fold(older, 60, func(pod workload.Pod) string { return finding.Name(pod.Name) })))
		}
	}
	return notes
}

// configMaps names those that the set's pods mount, or take their environment from.
func (c *Stored) configMaps() []string {
	var references []*field.Node
	pod := c.set.Get("spec", "template", "spec")
	for _, volume := range pod.Get("volumes").Items {
		references = append(references, volume.Get("configMap"))
		for _, source := range volume.Get("projected", "sources").Items {
			references = append(references, source.Get("configMap"))
		}
	}
	for _, container := range pod.Get("containers").Items {
		for _, source := range container.Get("envFrom").Items {
			references = append(references, source.Get("configMapRef"))
		}
	}
	var names []string
	for _, reference := range references {
		if name := reference.Get("name").Text(); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
