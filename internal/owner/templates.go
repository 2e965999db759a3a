package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Template is a whole pod template in a custom resource, such as spec.workerGroupSpecs[0].template.
type Template struct {
	Path Path
	// Node has the template's metadata and spec.
	*field.Node
	// List is the list that the template lies in, and Name is the name of its item there. Both may be empty.
	List Path
	Name string
	// Flags come from a map beside the template: rayStartParams: {num-cpus: "8"} gives --num-cpus=8.
	Flags []string
	// Replicas is the number of pods that the object around the template asks for, or -1.
	Replicas int
}

// Templates returns the pod templates in a custom resource's spec.
func Templates(resource *object.Object) []Template {
	return templatesIn(resource.Get("spec"), Template{Path: Path{{Key: "spec"}}, Replicas: -1})
}

func templatesIn(value *field.Node, at Template) []Template {
	if len(at.Path) > maxDepth {
		return nil
	}
	if isTemplate(value) {
		at.Node = value
		return []Template{at}
	}
	at.Replicas, at.Flags = podsAskedBy(value), flagsIn(value)

	var found []Template
	for key, member := range value.Members {
		below := at
		below.Path = at.Path.Below(key)
		found = append(found, templatesIn(member, below)...)
	}
	for index, item := range value.Items {
		below := at
		below.List = at.Path
		below.Path, below.Name = append(slices.Clone(at.Path), itemStep(index, item)), nameIn(item)
		found = append(found, templatesIn(item, below)...)
	}
	return found
}

// isTemplate is false of a template without an image, which an operator only merges into pods of its own making.
func isTemplate(value *field.Node) bool {
	for _, container := range value.Get("spec", "containers").Items {
		return container.Get("name") != nil && container.Get("image") != nil
	}
	return false
}

// podsAskedBy returns replicas within minReplicas and maxReplicas, or -1. In KubeRay each replica is numOfHosts pods.
func podsAskedBy(part *field.Node) int {
	if part.Get("replicas") == nil {
		return -1
	}
	if isStopped(part) {
		return 0
	}
	replicas := max(part.Get("replicas").Int(0), part.Get("minReplicas").Int(0))
	return int(min(replicas, part.Get("maxReplicas").Int(replicas)) * part.Get("numOfHosts").Int(1))
}

// flagsIn reads the maps whose keys end in Params. It leaves out true and false, which operators spell in many ways.
func flagsIn(part *field.Node) []string {
	var flags []string
	for key, member := range part.Members {
		if !strings.HasSuffix(key, "Params") {
			continue
		}
		for name, value := range member.Members {
			if value.IsString() && value.Text() != "true" && value.Text() != "false" {
				flags = append(flags, "--"+name+"="+value.Text())
			}
		}
	}
	return flags
}

// nameIn reads a member such as name or groupName.
func nameIn(item *field.Node) string {
	for key, member := range item.Members {
		if strings.HasSuffix(strings.ToLower(key), "name") && member.IsString() {
			return member.Text()
		}
	}
	return item.Get("metadata", "name").Text()
}

// isPodSet is true of a kind that runs pods as a StatefulSet does, such as a CloneSet or a StrimziPodSet.
func isPodSet(spec *field.Node) bool {
	hasPods := isTemplate(spec.Get("template")) || spec.Get("pods").IsArray()
	return hasPods && spec.Get("selector") != nil
}

// ParentOf returns the owner that a resource belongs to. The Java SDK marks no ownerReference as the controller, so
// a reference to a kind of the same operator counts too. A reference to any other kind may be there only for clean-up.
func ParentOf(resource *object.Object, operator *config.Profile) object.Ref {
	if controller := resource.Controller(); controller.Kind != "" {
		return controller
	}
	for _, reference := range resource.References() {
		if reference.IsCustom() && reference.SharesDomainWith(resource.Ref) {
			return reference.Ref
		}
	}
	return operator.WholeOf(resource)
}
