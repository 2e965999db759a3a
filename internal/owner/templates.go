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
	// List is the list which it lies in, and Name is that of its entry there. Both may be empty.
	List Path
	Name string
	// Flags are those that a map beside it gives: rayStartParams: {num-cpus: "8"} gives --num-cpus=8.
	Flags []string
	// Replicas is the count beside it, or -1.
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

// isTemplate is false of a fragment that an operator merges into pods of its own making, as that names no image.
func isTemplate(value *field.Node) bool {
	for _, container := range value.Get("spec", "containers").Items {
		return container.Get("name") != nil && container.Get("image") != nil
	}
	return false
}

// podsAskedBy keeps a count within its bounds. In a group of KubeRay, each replica is numOfHosts pods.
func podsAskedBy(part *field.Node) int {
	if !part.IsObject() || part.Get("replicas") == nil {
		return -1
	}
	if isStopped(part) {
		return 0
	}
	replicas := max(part.Get("replicas").Int(0), part.Get("minReplicas").Int(0))
	return int(min(replicas, part.Get("maxReplicas").Int(replicas)) * part.Get("numOfHosts").Int(1))
}

// flagsIn leaves out true and false, as each operator spells those in its own way.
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

// isPodSet is true of a kind that runs pods as a StatefulSet does, such as a CloneSet, an InstanceSet or a StrimziPodSet.
func isPodSet(spec *field.Node) bool {
	return spec.Get("selector") != nil && (isTemplate(spec.Get("template")) || spec.Get("pods").IsArray())
}

// ParentOf returns the owner that a resource lies below. The Java SDK marks no reference as the controller,
// so one to a kind of the same operator counts too. One to another's kind may be there only for clean-up.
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
