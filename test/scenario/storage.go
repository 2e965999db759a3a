package scenario

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// store keeps an admitted write, and lets the pods follow as far as the strategy allows.
func (s *Scenario) store(set *appsv1.StatefulSet) {
	set.Generation = s.stored.Generation
	if !equality.Semantic.DeepEqual(set.Spec, s.stored.Spec) {
		set.Generation++
	}
	s.put(set)

	latest := s.revise(set)
	replicas, held := int(*set.Spec.Replicas), len(s.pods)
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		held = min(held, int(*rolling.Partition))
	}
	held = min(held, replicas)
	s.pods = append(s.pods[:held], slices.Repeat([]string{latest}, replicas-held)...)
	updated := len(slices.DeleteFunc(slices.Clone(s.pods), func(pod string) bool { return pod != latest }))
	s.Status(func(status *appsv1.StatefulSetStatus) {
		status.ObservedGeneration, status.UpdateRevision, status.UpdatedReplicas = set.Generation, latest, int32(updated)
		status.CurrentReplicas = int32(replicas - updated)
		status.Replicas, status.ReadyReplicas, status.AvailableReplicas = int32(replicas), int32(replicas), int32(replicas)
		if updated == replicas {
			status.CurrentRevision = latest
		}
	})
	s.pause()
}

// template is a ControllerRevision as the controller keeps it.
type template struct {
	name            string
	content         corev1.PodTemplateSpec
	number          int
	created, placed time.Time
}

// revise keeps the set's template as a ControllerRevision. One that comes back gets a higher number.
func (s *Scenario) revise(set *appsv1.StatefulSet) string {
	name := fmt.Sprintf("db-%x", crc32.ChecksumIEEE(must(json.Marshal(set.Spec.Template))(s.t)))
	latest := template{name: name, content: set.Spec.Template, number: 1, created: time.Now(), placed: time.Now()}
	if count := len(s.templates); count > 0 {
		if s.templates[count-1].name == name {
			return name
		}
		latest.number = s.templates[count-1].number + 1
	}
	if i := slices.IndexFunc(s.templates, func(earlier template) bool { return earlier.name == name }); i >= 0 {
		latest.created = s.templates[i].created
		s.templates = slices.Delete(s.templates, i, i+1)
	}
	s.templates = append(s.templates, latest)
	s.templates = s.templates[max(len(s.templates)-historyLimit-1, 0):]
	return name
}

// historyLimit is how many revisions the controller keeps besides the one in use.
const historyLimit = 10

func (s *Scenario) revisions() []workload.Revision {
	var revisions []workload.Revision
	for _, kept := range s.templates {
		stored := fmt.Appendf(nil, `{"metadata":{"name":%q,"creationTimestamp":%q,"managedFields":[{"time":%q,"fieldsV1":{"f:revision":{}}}]},"revision":%d,"data":{"spec":{"template":%s}}}`,
			kept.name, kept.created.Format(time.RFC3339), kept.placed.Format(time.RFC3339), kept.number, must(json.Marshal(kept.content))(s.t))
		revisions = append(revisions, workload.ControllerRevision.Read(must(object.Parse(stored))(s.t)))
	}
	return revisions
}

// pause lets time pass after a write. The field manager reads the real clock, so all that is stored grows older instead.
func (s *Scenario) pause() {
	earlier := func(at time.Time) time.Time { return at.Add(-s.Pace) }
	s.stored.CreationTimestamp.Time = earlier(s.stored.CreationTimestamp.Time)
	for i, entry := range s.stored.ManagedFields {
		if entry.Time != nil {
			s.stored.ManagedFields[i].Time = &metav1.Time{Time: earlier(entry.Time.Time)}
		}
	}
	for i, kept := range s.templates {
		s.templates[i].created, s.templates[i].placed = earlier(kept.created), earlier(kept.placed)
	}
}

// Status has the StatefulSet controller write the set's status.
func (s *Scenario) Status(change func(*appsv1.StatefulSetStatus)) {
	set := s.Stored()
	change(&set.Status)
	if !equality.Semantic.DeepEqual(set.Status, s.stored.Status) {
		s.put(s.managed(set, "kube-controller-manager", "status"))
	}
}

func (s *Scenario) put(set *appsv1.StatefulSet) {
	version, _ := strconv.Atoi(s.stored.ResourceVersion) // none before the first write
	set.ResourceVersion, s.stored = strconv.Itoa(version+1), set
}

// Restore puts the set back as a backup tool does: one manager holds all of it.
func (s *Scenario) Restore(manager string) {
	set := s.Stored()
	set.ManagedFields, set.Status = nil, appsv1.StatefulSetStatus{}
	s.create(set, manager)
}

func (s *Scenario) create(set *appsv1.StatefulSet, manager string) {
	s.stored = &appsv1.StatefulSet{TypeMeta: set.TypeMeta}
	set.CreationTimestamp = metav1.Now()
	s.store(s.managed(set, manager, ""))
}
