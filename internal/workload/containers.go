package workload

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
)

// Container is one container of a template or of a pod.
type Container struct {
	Name, Image string
	Init        bool
	resources   pairs
}

// Resources yields the limits and then the requests.
func (c Container) Resources(yield func(Amount) bool) {
	for name, quantity := range c.resources.all {
		if !yield(Amount{name, quantity}) {
			return
		}
	}
}

// Quantity returns a limit or a request, or "".
func (c Container) Quantity(name string) string {
	for amount := range c.Resources {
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

// ContainersOf reads the containers of a pod's spec.
func ContainersOf(spec *field.Node) []Container {
	containers := make([]Container, 0, spec.Get("containers").Len()+spec.Get("initContainers").Len())
	for _, list := range []string{"containers", "initContainers"} {
		for _, item := range spec.Get(list).Items {
			containers = append(containers, Container{
				Name:      intern(item.Get("name").Text()),
				Image:     intern(item.Get("image").Text()),
				Init:      list == "initContainers",
				resources: resourcesOf(item),
			})
		}
	}
	return containers
}

func resourcesOf(container *field.Node) pairs {
	resources := container.Get("resources")
	return intern(pairsIn(resources.Get("limits"), "limits.") + pairsIn(resources.Get("requests"), "requests."))
}

// counterparts yields each container of the template with the pod's container of that name.
// An injected sidecar is not in the template, and so is left out.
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

// MayBeRewritten reports whether a mutating webhook may have made the stored image of the written one.
// It is true of db:1 and mirror.example/db:1 or db@sha256:..., and false of db:1 and db:2.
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

// ResizeAgainst describes the first limit or request in the pod's spec that differs from the template's, or is "".
// One that the template lacks does not count, as a LimitRange may have added it.
func (p Pod) ResizeAgainst(template []Container) string {
	for wanted, own := range p.counterparts(template) {
		for asked := range wanted.Resources {
			has := own.Quantity(asked.Name)
			if has != "" && has != asked.Quantity && !field.SameAmount(asked.Quantity, has) {
				const format = "%s %s in container %s, where the template has %s"
				return finding.Name(fmt.Sprintf(format, asked.Name, has, own.Name, asked.Quantity))
			}
		}
	}
	return ""
}
