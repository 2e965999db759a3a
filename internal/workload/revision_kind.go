package workload

import (
	"bytes"
	"cmp"
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// The deployment controller's annotations. Only a ReplicaSet whose template has come back has the history.
const (
	deploymentRevision        = "deployment.kubernetes.io/revision"
	deploymentRevisionHistory = "deployment.kubernetes.io/revision-history"
)

// RevisionKind is a kind of object in which a controller keeps one template of a workload.
type RevisionKind struct {
	Name, Resource string
	Read           func(*object.Object) Revision
}

// The kinds.
var (
	ControllerRevision = &RevisionKind{Name: "ControllerRevision", Resource: "controllerrevisions", Read: readControllerRevision}
	ReplicaSet         = &RevisionKind{Name: "ReplicaSet", Resource: "replicasets", Read: readReplicaSet}
)

// readControllerRevision goes by managedFields, which tell when the controller renumbered one that came back.
func readControllerRevision(stored *object.Object) Revision {
	placed := stored.LastWrite(field.NewPath("revision"), object.AnyManager)
	return Revision{
		Name: stored.Ref.Name, Number: stored.Get("revision").Int(0), data: bytes.Clone(stored.Get("data").Raw()),
		Created: stored.Created(), Placed: cmp.Or(placed, stored.Created()), HasPlaced: !placed.IsZero(),
	}
}

// readReplicaSet cannot tell just when one came back. The manager that renumbers it also scales it, and has one time for both.
func readReplicaSet(stored *object.Object) Revision {
	number, _ := strconv.ParseInt(stored.Annotation(deploymentRevision), 10, 64) // one that has none comes first
	revision := Revision{
		Name: stored.Ref.Name, Number: number, data: templateWithoutHash(stored),
		Created: stored.Created(), Placed: stored.Created(), HasPlaced: true,
	}
	if stored.Annotation(deploymentRevisionHistory) != "" {
		written := stored.LastWrite(field.NewPath("metadata", "annotations", deploymentRevision), object.AnyManager)
		revision.Placed, revision.HasPlaced, revision.MayBeEarlier = cmp.Or(written, stored.Created()), !written.IsZero(), true
	}
	return revision
}

// templateWithoutHash returns a ReplicaSet's template as its Deployment had it.
func templateWithoutHash(replicaSet *object.Object) []byte {
	template := replicaSet.Get("spec", "template")
	labels := maps.Collect(template.Get("metadata", "labels").Members)
	delete(labels, appsv1.DefaultDeploymentUniqueLabelKey)
	metadata := maps.Collect(template.Get("metadata").Members)
	metadata["labels"] = field.Object(labels)

	own := field.Object(map[string]*field.Node{"metadata": field.Object(metadata), "spec": template.Get("spec")})
	spec := field.Object(map[string]*field.Node{"template": own})
	return field.Object(map[string]*field.Node{"spec": spec}).Raw()
}
