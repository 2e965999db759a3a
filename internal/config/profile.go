package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Profile is what is known of the operator of one owner kind. The zero value
// serves an operator never seen before.
type Profile struct {
	// Owner is Kind.group.
	Owner string `yaml:"owner"`
	// Mode replaces the default mode for this kind's sets.
	Mode string `yaml:"mode"`
	// Resource is the owner's plural, for a chart that cannot look it up.
	Resource string `yaml:"resource"`
	// Workloads replaces the guarded kinds for this owner kind.
	Workloads []WorkloadKind `yaml:"workloads"`
	// Users, when given, are the only operator identities.
	Users []string `yaml:"users"`
	// Managers are further manager names whose fields are the operator's.
	Managers   []string    `yaml:"managers"`
	Match      *Match      `yaml:"match"`
	Components []Component `yaml:"components"`
	Pause      []Switch    `yaml:"pause"`
	// Stop has the switches that ask for no pods, whatever the owner's counts say.
	Stop []Switch `yaml:"stop"`
	// RunsPods operators make pods with no StatefulSet, Deployment or DaemonSet, so nothing is proven without reading those.
	RunsPods  *Flag      `yaml:"runsPods"`
	BelongsTo *BelongsTo `yaml:"belongsTo"`
	// DirectEdits are the fields that the operator's docs ask users to edit on the set.
	DirectEdits []Path `yaml:"directEdits"`
	// AnnotationSensitive operators rewrite or recreate a set over an unknown annotation.
	AnnotationSensitive   *Flag   `yaml:"annotationSensitive"`
	LastAppliedAnnotation *string `yaml:"lastAppliedAnnotation"`
	// RetiredAnnotation is on a workload that the operator keeps and no longer updates, such as a retained shard.
	RetiredAnnotation string `yaml:"retiredAnnotation"`
	// OtherLastAppliedAnnotations are the keys that other releases of the operator use.
	OtherLastAppliedAnnotations []string `yaml:"otherLastAppliedAnnotations"`
	// CopiesAnnotations operators put their owner's annotations on the set.
	CopiesAnnotations *Flag `yaml:"copiesAnnotations"`
	// CopiesAnnotationsToPods operators put them in the pod template, so that any change to them restarts every pod.
	CopiesAnnotationsToPods *Flag `yaml:"copiesAnnotationsToPods"`
	// RemakesSets operators make an orphaned set anew at once, under the same name, and their docs prescribe that step.
	RemakesSets *Flag `yaml:"remakesSets"`
	// DeletesRefusedSets operators delete a set with its pods when the API server refuses their update.
	DeletesRefusedSets *Flag `yaml:"deletesRefusedSets"`
	// They do so only while a switch in DeletesRefusedSetsWith is on, if there is any, and none in DeletesRefusedSetsUnless.
	DeletesRefusedSetsWith   []Switch `yaml:"deletesRefusedSetsWith"`
	DeletesRefusedSetsUnless []Switch `yaml:"deletesRefusedSetsUnless"`
	// FailsWhileRolling operators give the owner a phase that says failed while any pod is unready.
	FailsWhileRolling *Flag `yaml:"failsWhileRolling"`
	// IgnoredStatus names the conditions and the keys of the owner's status that say nothing of a change.
	IgnoredStatus []string `yaml:"ignoredStatus"`
	// UndoesEdits operators put their own values back soon after a hand edit.
	UndoesEdits *Flag `yaml:"undoesEdits"`
	// MinimumLimits operators raise a resource limit that is below their minimum.
	MinimumLimits *Flag `yaml:"minimumLimits"`
	// GrowsVolumes operators apply a larger storage size themselves, though a claim template cannot change.
	GrowsVolumes *Flag `yaml:"growsVolumes"`
	// GrowsVolumesWith is a field of the owner that must be true for that. Any of AlsoGrowsVolumesWith will do as well.
	GrowsVolumesWith     string   `yaml:"growsVolumesWith"`
	AlsoGrowsVolumesWith []string `yaml:"alsoGrowsVolumesWith"`
	// Consequences is what the operator does about a hand edit. The first that fits is told.
	Consequences        []Consequence `yaml:"consequences"`
	ExemptAutoscalers   *Flag         `yaml:"exemptAutoscalers"`
	ExemptRestartStamps *Flag         `yaml:"exemptRestartStamps"`
}

// Match recognises the sets of an operator that sets no ownerReference.
type Match struct {
	Labels         map[string]string `yaml:"labels"`
	OwnerNameLabel string            `yaml:"ownerNameLabel"`
	// OwnerVersion is the API version that Events name the owner by.
	OwnerVersion string `yaml:"ownerVersion"`
}

// BelongsTo names the owner that this one is a part of, where only a label says so.
type BelongsTo struct {
	// Owner is Kind.group.
	Owner     string `yaml:"owner"`
	NameLabel string `yaml:"nameLabel"`
}

// WholeOf returns the owner that a resource of this kind belongs to, or the zero Ref.
func (p *Profile) WholeOf(part *object.Object) object.Ref {
	if p.BelongsTo == nil || part.Label(p.BelongsTo.NameLabel) == "" {
		return object.Ref{}
	}
	kind := schema.ParseGroupKind(p.BelongsTo.Owner)
	return object.Ref{APIVersion: kind.Group + "/", Kind: kind.Kind, Namespace: part.Ref.Namespace, Name: part.Label(p.BelongsTo.NameLabel)}
}

func (m *Match) version() string { return cmp.Or(m.OwnerVersion, "v1") }

// Path is a field path in a config file.
type Path field.Path

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) error {
	path, err := field.ParsePath(string(text))
	*p = Path(path)
	return err
}

// AnyCovers reports whether one of the paths covers target.
func AnyCovers(paths []Path, target field.Path) bool {
	for _, path := range paths {
		if field.Path(path).Covers(target) {
			return true
		}
	}
	return false
}

// GroupKind returns the owner's kind and API group.
func (p *Profile) GroupKind() schema.GroupKind { return schema.ParseGroupKind(p.Owner) }

// ToleratesAnnotations reports whether an annotation can be put on the set safely.
func (p *Profile) ToleratesAnnotations() bool { return !p.AnnotationSensitive.IsTrue() }

// ToleratesOwnerAnnotations reports whether one can be put on the owner safely.
func (p *Profile) ToleratesOwnerAnnotations() bool {
	return !p.CopiesAnnotationsToPods.IsTrue() && (p.ToleratesAnnotations() || !p.CopiesAnnotations.IsTrue())
}

// Refusal is what an operator does when the API server refuses its update of a set.
type Refusal int

// What is known of that. An operator that no profile describes may do anything.
const (
	MayDeletePods Refusal = iota
	DeletesPods
	KeepsPods
)

// OnRefusal returns what the operator does when a field that cannot change is to change in this owner's sets.
func (p *Profile) OnRefusal(owner *object.Object) Refusal {
	if p.DeletesRefusedSets == nil {
		return MayDeletePods
	}
	isSwitchedOn := p.DeletesRefusedSetsWith == nil || len(switchedOn(p.DeletesRefusedSetsWith, owner)) > 0
	isSwitchedOff := len(switchedOn(p.DeletesRefusedSetsUnless, owner)) > 0
	if p.DeletesRefusedSets.IsTrue() && isSwitchedOn && !isSwitchedOff {
		return DeletesPods
	}
	return KeepsPods
}

// GrowsClaimsOf reports whether the operator grows the claims when this owner asks for more storage.
func (p *Profile) GrowsClaimsOf(owner *object.Object) bool {
	isOn := func(path string) bool { return owner.Get(strings.Split(path, ".")...).Text() == "true" }
	isEnabled := p.GrowsVolumesWith == "" || isOn(p.GrowsVolumesWith) || slices.ContainsFunc(p.AlsoGrowsVolumesWith, isOn)
	return p.GrowsVolumes.IsTrue() && isEnabled
}

// overlay replaces the keys that other gives. A key that a file leaves out has the zero value.
func (p *Profile) overlay(other *Profile) {
	for key, given := range reflect.ValueOf(other).Elem().Fields() {
		if !given.IsZero() {
			reflect.ValueOf(p).Elem().FieldByIndex(key.Index).Set(given)
		}
	}
}

// Flag is a key that is true or false. A profile holds a pointer to it, which is nil where the key is left out.
type Flag bool

// IsTrue is false of a key that is left out.
func (f *Flag) IsTrue() bool { return f != nil && bool(*f) }

// IsFalse is false of a key that is left out.
func (f *Flag) IsFalse() bool { return f != nil && !bool(*f) }
