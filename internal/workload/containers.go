package workload

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"unique"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
)

// Container is one container of a template or of a pod.
type Container struct {
	Name, Image string
	Init        bool
	Resources   []Amount
	// Fields covers all else that a template says of the container. A pod's has none.
	Fields Fingerprint
}

// Quantity returns a limit or a request, or "".
func (c Container) Quantity(name string) string {
	for _, amount := range c.Resources {
		if amount.Name == name {
			return amount.Quantity
		}
	}
	return ""
}

// Setting returns one of the container's settings.
func (c Container) Setting(of SettingType, key string) Setting {
	return Setting{Type: of, Container: c.Name, Init: c.Init, Key: key}
}

// Amount is one limit or request, such as requests.memory.
type Amount struct{ Name, Quantity string }

// ImageEdit is a container of a pod that runs another image than its template's.
type ImageEdit struct{ Container, Runs, Template string }

// intern keeps one copy of a string that thousands of containers repeat.
func intern(text string) string { return unique.Make(text).Value() }

// ContainersOf reads the containers of a pod's spec.
func ContainersOf(spec *field.Node) []Container {
	var containers []Container
	for _, list := range []string{"containers", "initContainers"} {
		for _, item := range spec.Get(list).Items {
			container := Container{Name: intern(item.Get("name").Text()), Image: intern(item.Get("image").Text()), Init: list == "initContainers"}
			for _, side := range []string{"limits", "requests"} {
				for name, quantity := range item.Get("resources", side).Members {
					container.Resources = append(container.Resources, Amount{intern(side + "." + name), intern(quantity.Text())})
				}
			}
			containers = append(containers, container)
		}
	}
	return slices.Clone(containers) // the copy has no spare capacity
}

func containersWithFields(spec *field.Node) []Container {
	containers := ContainersOf(spec)
	next := 0
	for _, list := range []string{"containers", "initContainers"} {
		for _, item := range spec.Get(list).Items {
			var found Fingerprint
			for key, value := range item.Members {
				if key != "name" && key != "image" && key != "resources" {
					found = scalars{}.appendTo(found, hashBelow(0, key), value)
				}
			}
			containers[next].Fields = found.sorted()
			next++
		}
	}
	return containers
}

// counterparts yields each container of the template with the pod's own. Injected ones have none.
func (p Pod) counterparts(template []Container) iter.Seq2[Container, Container] {
	return func(yield func(inTemplate, inPod Container) bool) {
		for _, wanted := range template {
			i := slices.IndexFunc(p.Containers, func(own Container) bool { return own.Name == wanted.Name })
			if i >= 0 && !yield(wanted, p.Containers[i]) {
				return
			}
		}
	}
}

// EditAgainst returns the first image that was changed on the pod itself, or nil.
func (p Pod) EditAgainst(template []Container) *ImageEdit {
	for wanted, own := range p.counterparts(template) {
		if !p.AsCreated && !MayBeRewritten(wanted.Image, own.Image) {
			return &ImageEdit{Container: own.Name, Runs: own.Image, Template: wanted.Image}
		}
	}
	return nil
}

// MayBeRewritten is true of an image that a webhook has at most moved to another registry, or pinned to a digest.
func MayBeRewritten(written, stored string) bool {
	if written == stored {
		return true
	}
	before, after := image.Parse(written), image.Parse(stored)
	before.Repository, after.Repository = path.Base(before.Repository), path.Base(after.Repository)
	if before.Digest == "" && after.Digest != "" {
		after.Tag, after.Digest = cmp.Or(after.Tag, before.Tag), ""
	}
	return before.Equal(after)
}

// ResizeAgainst describes the first limit or request that is not the template's, or is "". What a LimitRange adds is none.
func (p Pod) ResizeAgainst(template []Container) string {
	for wanted, own := range p.counterparts(template) {
		for _, asked := range wanted.Resources {
			i := slices.IndexFunc(own.Resources, func(amount Amount) bool { return amount.Name == asked.Name })
			if i >= 0 && !field.SameAmount(field.String(asked.Quantity), field.String(own.Resources[i].Quantity)) {
				return finding.Name(fmt.Sprintf("%s %s in container %s, where the template has %s", asked.Name, own.Resources[i].Quantity, own.Name, asked.Quantity))
			}
		}
	}
	return ""
}
