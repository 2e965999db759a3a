package workload

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Revision is one template of a workload. It is safe to share.
type Revision struct {
	Name string
	// Number rises each time that the template is put in place, also when it comes back.
	Number int64
	// Created is when it was first put in place, and Placed when it last was.
	Created, Placed time.Time
	// HasPlaced is false where managedFields do not show that time. Placed is then the same as Created.
	HasPlaced bool
	// MayBeEarlier is true where Placed is only an upper bound.
	MayBeEarlier bool

	data []byte
}

// Template is a revision that is open for reading. It is not safe for concurrent use.
type Template struct {
	Revision
	// Node has the template at spec.template, as a workload has it.
	*field.Node
}

// Open parses no more of the template than is asked for, and that only once.
func (r Revision) Open() *Template { return &Template{Revision: r, Node: field.NewNode(r.data)} }

// ChangesTo lists how a workload's template differs from this one.
func (t *Template) ChangesTo(live *object.Object) []field.Change {
	return slices.DeleteFunc(field.Diff(t.Node, live.Node), func(c field.Change) bool {
		return !c.Path.Under("spec", "template") || c.Path.Name(2) == "$patch"
	})
}

// Size is about how many bytes the revision takes.
func (r Revision) Size() int { return len(r.data) }

// byNumber returns a copy of the revisions, oldest first.
func byNumber(revisions []Revision) []Revision {
	return slices.SortedFunc(slices.Values(revisions), func(a, b Revision) int { return cmp.Compare(a.Number, b.Number) })
}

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
	ControllerRevision = &RevisionKind{"ControllerRevision", "controllerrevisions", readControllerRevision}
	ReplicaSet         = &RevisionKind{"ReplicaSet", "replicasets", readReplicaSet}
)

// readControllerRevision goes by managedFields, which tell when the controller renumbered one that came back.
func readControllerRevision(stored *object.Object) Revision {
	placed := stored.LastWrite(field.NewPath("revision"), object.AnyManager)
	return Revision{
		Name: stored.Ref.Name, Number: stored.Get("revision").Int(0), data: bytes.Clone(stored.Get("data").Raw()),
		Created: stored.Created(), Placed: cmp.Or(placed, stored.Created()), HasPlaced: !placed.IsZero(),
	}
}

// readReplicaSet cannot tell exactly when a template came back. The controller both renumbers and scales a
// ReplicaSet, and managedFields have one time for the two.
func readReplicaSet(stored *object.Object) Revision {
	number, _ := strconv.ParseInt(stored.Annotation(deploymentRevision), 10, 64) // one that has none comes first
	revision := Revision{
		Name: stored.Ref.Name, Number: number, data: templateWithoutHash(stored),
		Created: stored.Created(), Placed: stored.Created(), HasPlaced: true,
	}
	if stored.Annotation(deploymentRevisionHistory) != "" {
		written := stored.LastWrite(field.NewPath("metadata", "annotations", deploymentRevision), object.AnyManager)
		revision.Placed = cmp.Or(written, stored.Created())
		revision.HasPlaced, revision.MayBeEarlier = !written.IsZero(), true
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
