package workload

import (
	"cmp"
	"maps"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Workload is what is kept of a StatefulSet, a Deployment or a DaemonSet. It has
// no value that could be secret. It never changes once made, and is safe to share.
type Workload struct {
	Kind *Kind
	Ref  object.Ref
	// Version is its resourceVersion.
	Version    uint64
	labels     pairs
	Finalizers []string
	// Selector finds its pods.
	Selector string
	Created  time.Time
	// TemplateWritten is anyone's last write to the template.
	TemplateWritten time.Time
	// HistoryLimit is how many old revisions the controller keeps.
	HistoryLimit int
	Rollout

	Containers []Container
	// otherFields covers the compared fields of the pod's spec, except the images and resources, which Containers has.
	otherFields Fingerprint
	// orders has the order of each container's args and command.
	orders map[Setting][]uint32
	// Scheduling names the fields of the pod's spec that steer scheduling and are set, such as tolerations.
	Scheduling []string
	Claims     []ClaimTemplate
	// MountsClaims is true if the pods get a volume claim in any way, with or without a claim template.
	MountsClaims bool
	ServiceName  string

	Ownership
}

// Ownership is whose workload it is, and what others have done to it. It is zero for one that has no owner.
type Ownership struct {
	Owner *config.OwnerRef
	// Operators are the operator's manager names.
	Operators []string
	// Written is the operator's last write, or else the workload's creation.
	Written time.Time
	// OperatorTemplateWritten is the operator's last write that left it holding a field of the template, or zero.
	OperatorTemplateWritten time.Time
	Edits                   []Edit
	Override                config.Override
	// IsRetired is true if the operator has marked it as one that it no longer updates.
	IsRetired bool
}

// ClaimTemplate is one of a StatefulSet's volumeClaimTemplates.
type ClaimTemplate struct {
	Name, Size, Class string
	// HasOwner is true where the claims get an ownerReference, as RabbitMQ's do, and so are deleted with that owner.
	HasOwner bool
	// Rest is the digest of its spec without the size.
	Rest Digest
}

// ReadRollout reads only a workload's rollout, which is all that the guard needs of a workload that has no owner.
func ReadRollout(live *object.Object) *Workload {
	kind := cmp.Or(KindOf(live.Ref), StatefulSet)
	return &Workload{Kind: kind, Ref: kind.Ref(live.Ref), Version: live.Version(), Rollout: kind.read(live)}
}

// Compared picks the fields of a pod or a container, such as env or tolerations, that Read hashes.
// Hashing is most of what reading a large template costs. Has and Gives are false for a field that was not picked.
type Compared func(key string) bool

// AllFields is for a workload whose owner is unknown, or may change.
func AllFields(string) bool { return true }

var schedulingFields = []string{
	"tolerations", "affinity", "nodeSelector", "topologySpreadConstraints", "priorityClassName",
}

// Read returns a workload without its Ownership. An object that names no kind is a StatefulSet.
func Read(live *object.Object, compared Compared) *Workload {
	w, pod := ReadRollout(live), live.Get("spec", "template", "spec")
	w.labels = pairsIn(live.Get("metadata", "labels"), "")
	w.Finalizers = live.Finalizers()
	w.Selector = live.Selector()
	w.ServiceName = live.Get("spec", "serviceName").Text()
	w.Created = live.Created()
	w.TemplateWritten = live.LastWrite(object.Template(), object.AnyManager)
	w.HistoryLimit = HistoryLimitOf(live)
	w.Containers = ContainersOf(pod)
	w.otherFields = fingerprintOfPod(pod, compared)
	w.orders = ordersIn(pod, w.Containers, compared)
	for _, key := range schedulingFields {
		if pod.Get(key) != nil {
			w.Scheduling = append(w.Scheduling, key)
		}
	}
	for _, claim := range live.Get("spec", claimTemplates).Items {
		w.MountsClaims = true
		w.Claims = append(w.Claims, ClaimTemplate{
			Name:  claim.Get("metadata", "name").Text(),
			Size:  claim.Get("spec", "resources", "requests", "storage").Text(),
			Class: claim.Get("spec", "storageClassName").Text(),

			Rest:     DigestOfClaim(claim.Get("spec")),
			HasOwner: claim.Get("metadata", "ownerReferences").Len() > 0,
		})
	}
	for _, volume := range pod.Get("volumes").Items {
		if volume.Get("persistentVolumeClaim") != nil || volume.Get("ephemeral") != nil {
			w.MountsClaims = true
		}
	}
	return w
}

// HistoryLimitOf returns how many old revisions the controller keeps.
func HistoryLimitOf(live *object.Object) int {
	return int(live.Get("spec", "revisionHistoryLimit").Int(10))
}

// Size is about how many bytes the workload takes.
func (w *Workload) Size() int {
	return 2048 + 4*len(w.otherFields) + 256*len(w.Containers) + 512*len(w.Edits)
}

// Labels returns a copy of the workload's labels.
func (w *Workload) Labels() labels.Set { return maps.Collect(w.labels.all) }

// Container returns the container of that name, or the zero one.
func (w *Workload) Container(name string) Container {
	for _, container := range w.Containers {
		if container.Name == name {
			return container
		}
	}
	return Container{}
}

// Value returns a count, an image or a quantity as the workload has it, or "".
func (w *Workload) Value(setting Setting) string {
	switch setting.Type {
	case Replicas:
		return strconv.Itoa(w.Plan.Replicas)
	case Image:
		return w.Container(setting.Container).Image
	case Resources:
		return w.Container(setting.Container).Quantity(setting.Key)
	case Storage:
		for _, claim := range w.Claims {
			if claim.Name == setting.Key {
				return claim.Size
			}
		}
	default:
	}
	return ""
}

// Given returns the value that the operator gave a setting. It is false where an edit has hidden that.
func (w *Workload) Given(setting Setting) (string, bool) {
	edit := w.EditOf(setting)
	if edit == nil {
		return w.Value(setting), true
	}
	return edit.Declared, edit.Declared != ""
}

// EditOf returns the first edit that covers a setting or lies in it, or nil.
func (w *Workload) EditOf(setting Setting) *Edit {
	if len(w.Edits) == 0 {
		return nil
	}
	return w.editAt(setting.Path())
}

func (w *Workload) editAt(path field.Path) *Edit {
	for i, edit := range w.Edits {
		if edit.Path.Covers(path) || path.Covers(edit.Path) {
			return &w.Edits[i]
		}
	}
	return nil
}

// Edit is a field of a workload that someone other than its operator holds, or has removed.
type Edit struct {
	Path field.Path
	// Manager is empty where managedFields do not show the edit.
	Manager string
	// Since is the manager's latest write; managedFields keep no time per field.
	Since time.Time
	// Rule names what protects the field. It is empty for any other field of spec.
	Rule string
	// Value is the digest of the field as it is now, and 0 if it was removed.
	Value Digest
	// Declared is the count, image or quantity in the operator's last-applied annotation, or "".
	Declared string
	// IsDeclared is true if that annotation has the field with another value.
	IsDeclared bool
	// IsUndeclared is true if that annotation lacks the field, and a tool such as kubectl holds the field.
	IsUndeclared bool
	// Fingerprint is there for a setting whose value is not kept.
	Fingerprint Fingerprint
	// IsInOperatorsMap is true of a limit or a request in a map that the operator made.
	IsInOperatorsMap bool
	// ThroughScale marks replicas that nobody holds, as a scale to zero leaves them.
	ThroughScale bool
	// HasOperatorLikeName is true of a manager that is no known tool, and so may be the operator under a new name.
	HasOperatorLikeName bool
}

// IsRemoval reports whether the field is absent now.
func (e Edit) IsRemoval() bool { return e.Value == 0 }

// Title is the name with the kind in front, as a sentence has it.
func (w *Workload) Title() string { return w.Kind.Name + " " + finding.Name(w.Ref.Name) }
