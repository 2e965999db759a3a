package config

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Profile is what is known of the operator of one owner kind. The zero value
// serves an operator never seen before.
type Profile struct {
	// Owner is Kind.group.
	Owner string `yaml:"owner"`
	// Mode replaces the default mode for this kind's workloads.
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
	// RunsPods operators make pods with no built-in workload, so their owners are not done unless pods may be read.
	RunsPods  *Flag      `yaml:"runsPods"`
	BelongsTo *BelongsTo `yaml:"belongsTo"`
	// DirectEdits are the fields that the operator's docs ask users to edit on the workload.
	DirectEdits []Path `yaml:"directEdits"`
	// AnnotationSensitive operators rewrite or recreate a workload over an unknown annotation.
	AnnotationSensitive   *Flag   `yaml:"annotationSensitive"`
	LastAppliedAnnotation *string `yaml:"lastAppliedAnnotation"`
	// RetiredAnnotation is on a workload that the operator keeps and no longer updates, such as a retained shard.
	RetiredAnnotation string `yaml:"retiredAnnotation"`
	// OtherLastAppliedAnnotations are the keys that other releases of the operator use.
	OtherLastAppliedAnnotations []string `yaml:"otherLastAppliedAnnotations"`
	// CopiesAnnotations operators put their owner's annotations on the workload.
	CopiesAnnotations *Flag `yaml:"copiesAnnotations"`
	// CopiesAnnotationsToPods operators put them in the pod template, so that any change to them restarts every pod.
	CopiesAnnotationsToPods *Flag `yaml:"copiesAnnotationsToPods"`
	// RemakesSets operators recreate a workload at once after a delete with --cascade=orphan, as their docs prescribe.
	RemakesSets *Flag `yaml:"remakesSets"`
	// DeletesRefusedSets operators delete a workload with its pods when the API server refuses their update.
	DeletesRefusedSets *Flag `yaml:"deletesRefusedSets"`
	// Such an operator deletes only while a switch of the first list is on, if it has any, and none of the second.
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

// Consequence is what an operator does about a kind of hand edit.
type Consequence struct {
	When []Trigger `yaml:"when"`
	// Label, if given, is one that the workload must have. It tells releases of the operator apart.
	Label string `yaml:"label"`
	Says  string `yaml:"says"`
}

// Trigger is a kind of hand edit.
type Trigger string

// The triggers.
const (
	NewAnnotation  Trigger = "annotation"
	Restart        Trigger = "restart"
	PodSpecChange  Trigger = "podSpec"
	TemplateChange Trigger = "template"
	ScaleUp        Trigger = "scaleUp"
	ScaleDown      Trigger = "scaleDown"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Trigger) UnmarshalText(text []byte) error {
	return setOneOf(t, text, NewAnnotation, Restart, PodSpecChange, TemplateChange, ScaleUp, ScaleDown)
}

// Match recognises the workloads of an operator that sets no ownerReference.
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
	name := part.Label(p.BelongsTo.NameLabel)
	return object.Ref{APIVersion: kind.Group + "/", Kind: kind.Kind, Namespace: part.Ref.Namespace, Name: name}
}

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
	return slices.ContainsFunc(paths, func(path Path) bool { return field.Path(path).Covers(target) })
}

// GroupKind returns the owner's kind and API group.
func (p *Profile) GroupKind() schema.GroupKind { return schema.ParseGroupKind(p.Owner) }

// ToleratesAnnotations reports whether an annotation can be put on the workload safely.
func (p *Profile) ToleratesAnnotations() bool { return !p.AnnotationSensitive.IsTrue() }

// ToleratesOwnerAnnotations reports whether an annotation can be put on the owner safely.
func (p *Profile) ToleratesOwnerAnnotations() bool {
	harmsWorkload := p.CopiesAnnotations.IsTrue() && !p.ToleratesAnnotations()
	return !harmsWorkload && !p.CopiesAnnotationsToPods.IsTrue()
}

// Refusal is what an operator does when the API server refuses its update of a workload.
type Refusal int

// The reactions. An operator that no profile describes may do anything.
const (
	MayDeletePods Refusal = iota
	DeletesPods
	KeepsPods
)

// OnRefusal returns what the operator does when this owner asks for a change to a workload's immutable field.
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
	isOn := func(path string) bool { return Switch{Field: path}.isOn(owner) }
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
