package config

import (
	"cmp"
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
	RunsPods  *bool      `yaml:"runsPods"`
	BelongsTo *BelongsTo `yaml:"belongsTo"`
	// DirectEdits are the fields that the operator's docs ask users to edit on the set.
	DirectEdits []Path `yaml:"directEdits"`
	// AnnotationSensitive operators rewrite or recreate a set over an unknown annotation.
	AnnotationSensitive   *bool   `yaml:"annotationSensitive"`
	LastAppliedAnnotation *string `yaml:"lastAppliedAnnotation"`
	// RetiredAnnotation is on a workload that the operator keeps and no longer updates, such as a retained shard.
	RetiredAnnotation string `yaml:"retiredAnnotation"`
	// OtherLastAppliedAnnotations are the keys that other releases of the operator use.
	OtherLastAppliedAnnotations []string `yaml:"otherLastAppliedAnnotations"`
	// CopiesAnnotations operators put their owner's annotations on the set.
	CopiesAnnotations *bool `yaml:"copiesAnnotations"`
	// CopiesAnnotationsToPods operators put them in the pod template, so that any change to them restarts every pod.
	CopiesAnnotationsToPods *bool `yaml:"copiesAnnotationsToPods"`
	// RemakesSets operators make an orphaned set anew at once, under the same name, and their docs prescribe that step.
	RemakesSets *bool `yaml:"remakesSets"`
	// DeletesRefusedSets operators delete a set with its pods when the API server refuses their update.
	DeletesRefusedSets *bool `yaml:"deletesRefusedSets"`
	// They do so only while a switch in DeletesRefusedSetsWith is on, if there is any, and none in DeletesRefusedSetsUnless.
	DeletesRefusedSetsWith   []Switch `yaml:"deletesRefusedSetsWith"`
	DeletesRefusedSetsUnless []Switch `yaml:"deletesRefusedSetsUnless"`
	// FailsWhileRolling operators give the owner a phase that says failed while any pod is unready.
	FailsWhileRolling *bool `yaml:"failsWhileRolling"`
	// IgnoredStatus names the conditions and the keys of the owner's status that say nothing of a change.
	IgnoredStatus []string `yaml:"ignoredStatus"`
	// UndoesEdits operators put their own values back soon after a hand edit.
	UndoesEdits *bool `yaml:"undoesEdits"`
	// MinimumLimits operators raise a resource limit that is below their minimum.
	MinimumLimits *bool `yaml:"minimumLimits"`
	// GrowsVolumes operators apply a larger storage size themselves, though a claim template cannot change.
	GrowsVolumes *bool `yaml:"growsVolumes"`
	// GrowsVolumesWith is a field of the owner that must be true for that. Any of AlsoGrowsVolumesWith will do as well.
	GrowsVolumesWith     string   `yaml:"growsVolumesWith"`
	AlsoGrowsVolumesWith []string `yaml:"alsoGrowsVolumesWith"`
	// Consequences is what the operator does about a hand edit. The first that fits is told.
	Consequences        []Consequence `yaml:"consequences"`
	ExemptAutoscalers   *bool         `yaml:"exemptAutoscalers"`
	ExemptRestartStamps *bool         `yaml:"exemptRestartStamps"`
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

// NeedsPods reports whether the operator is known to make pods that no built-in workload speaks for.
func (p *Profile) NeedsPods() bool { return isTrue(p.RunsPods) }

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

func isTrue(flag *bool) bool { return flag != nil && *flag }

// ToleratesAnnotations reports whether an annotation can be put on the set safely.
func (p *Profile) ToleratesAnnotations() bool { return !isTrue(p.AnnotationSensitive) }

// ToleratesOwnerAnnotations reports whether one can be put on the owner safely.
func (p *Profile) ToleratesOwnerAnnotations() bool {
	return !p.RestartsOverOwnerAnnotations() && (p.ToleratesAnnotations() || !isTrue(p.CopiesAnnotations))
}

// RestartsOverOwnerAnnotations reports whether a change to the owner's annotations restarts every pod.
func (p *Profile) RestartsOverOwnerAnnotations() bool { return isTrue(p.CopiesAnnotationsToPods) }

// RevertsEdits reports whether the operator is known to undo hand edits.
func (p *Profile) RevertsEdits() bool { return isTrue(p.UndoesEdits) }

// RaisesLimits reports whether the operator may give a set a higher limit than its owner asks for.
func (p *Profile) RaisesLimits() bool { return isTrue(p.MinimumLimits) }

// BringsSetsBack reports whether a deleted set is known to come back under its name, and so to find its pods and volumes.
func (p *Profile) BringsSetsBack() bool { return isTrue(p.RemakesSets) }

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
	if *p.DeletesRefusedSets && isSwitchedOn && !isSwitchedOff {
		return DeletesPods
	}
	return KeepsPods
}

// FailsUntilReady reports whether a phase that says failed may only mean that a pod is not ready yet.
func (p *Profile) FailsUntilReady() bool { return isTrue(p.FailsWhileRolling) }

// GrowsClaimsOf reports whether the operator grows the claims when this owner asks for more storage.
func (p *Profile) GrowsClaimsOf(owner *object.Object) bool {
	isOn := func(path string) bool { return owner.Get(strings.Split(path, ".")...).Text() == "true" }
	isEnabled := p.GrowsVolumesWith == "" || isOn(p.GrowsVolumesWith) || slices.ContainsFunc(p.AlsoGrowsVolumesWith, isOn)
	return isTrue(p.GrowsVolumes) && isEnabled
}

// overlay replaces the keys that other gives.
func (p *Profile) overlay(other *Profile) {
	overlayList(&p.Workloads, other.Workloads)
	overlayList(&p.Users, other.Users)
	overlayList(&p.Managers, other.Managers)
	overlayList(&p.Components, other.Components)
	overlayList(&p.Consequences, other.Consequences)
	overlayList(&p.OtherLastAppliedAnnotations, other.OtherLastAppliedAnnotations)
	overlayList(&p.Pause, other.Pause)
	overlayList(&p.Stop, other.Stop)
	p.RunsPods = cmp.Or(other.RunsPods, p.RunsPods)
	p.BelongsTo = cmp.Or(other.BelongsTo, p.BelongsTo)
	overlayList(&p.DeletesRefusedSetsWith, other.DeletesRefusedSetsWith)
	overlayList(&p.DeletesRefusedSetsUnless, other.DeletesRefusedSetsUnless)
	overlayList(&p.AlsoGrowsVolumesWith, other.AlsoGrowsVolumesWith)
	overlayList(&p.IgnoredStatus, other.IgnoredStatus)
	overlayList(&p.DirectEdits, other.DirectEdits)
	p.CopiesAnnotationsToPods = cmp.Or(other.CopiesAnnotationsToPods, p.CopiesAnnotationsToPods)
	p.RemakesSets = cmp.Or(other.RemakesSets, p.RemakesSets)
	p.DeletesRefusedSets = cmp.Or(other.DeletesRefusedSets, p.DeletesRefusedSets)
	p.GrowsVolumesWith = cmp.Or(other.GrowsVolumesWith, p.GrowsVolumesWith)
	p.FailsWhileRolling = cmp.Or(other.FailsWhileRolling, p.FailsWhileRolling)
	p.UndoesEdits = cmp.Or(other.UndoesEdits, p.UndoesEdits)
	p.MinimumLimits = cmp.Or(other.MinimumLimits, p.MinimumLimits)
	p.GrowsVolumes = cmp.Or(other.GrowsVolumes, p.GrowsVolumes)
	p.Mode = cmp.Or(other.Mode, p.Mode)
	p.CopiesAnnotations = cmp.Or(other.CopiesAnnotations, p.CopiesAnnotations)
	p.Match = cmp.Or(other.Match, p.Match)
	p.AnnotationSensitive = cmp.Or(other.AnnotationSensitive, p.AnnotationSensitive)
	p.RetiredAnnotation = cmp.Or(other.RetiredAnnotation, p.RetiredAnnotation)
	p.LastAppliedAnnotation = cmp.Or(other.LastAppliedAnnotation, p.LastAppliedAnnotation)
	p.ExemptAutoscalers = cmp.Or(other.ExemptAutoscalers, p.ExemptAutoscalers)
	p.ExemptRestartStamps = cmp.Or(other.ExemptRestartStamps, p.ExemptRestartStamps)
}

func overlayList[T any](base *[]T, given []T) {
	if given != nil {
		*base = given
	}
}
