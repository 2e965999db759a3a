package scenario

import (
	"encoding/json"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/ownership"
)

// Writer is a user, and the manager name under which it writes.
type Writer struct {
	User    string
	Groups  []string
	Pod     string
	Manager string
	// ByUserAgent leaves the name out of the request's options, as most libraries do.
	ByUserAgent bool
	Rights      ownership.Rights
	// JustGranted is rights that no cache has yet.
	JustGranted ownership.Rights
	// SkipsMutation has the API server fail to call the entry that keeps the record.
	SkipsMutation bool
	// OtherWebhook is a patch that another mutating webhook makes to this writer's writes.
	OtherWebhook string

	scenario *Scenario
}

// Dev is a person with kubectl and no right on the owner.
func (s *Scenario) Dev() Writer { return s.Person(0) }

// Person is a person with kubectl.
func (s *Scenario) Person(rights ownership.Rights) Writer {
	return Writer{User: "dev@example.com", Manager: "kubectl-edit", Rights: rights, scenario: s}
}

// Account is a ServiceAccount, given as namespace:name, with kubectl.
func (s *Scenario) Account(name string, rights ownership.Rights) Writer {
	return Writer{User: "system:serviceaccount:" + name, Manager: "kubectl-edit", Rights: rights, scenario: s}
}

// Operator is the set's operator.
func (s *Scenario) Operator() Writer {
	return s.Account("operators:"+OperatorName, ownership.ReadOwner|ownership.WriteOwner|ownership.WriteStatus).Named(OperatorName)
}

// Named returns the writer with a User-Agent, and so a manager name.
func (w Writer) Named(manager string) Writer {
	w.Manager, w.ByUserAgent = manager, true
	return w
}

// Patch sends a strategic merge patch, written in YAML.
func (w Writer) Patch(patch string) Result {
	w.scenario.t.Helper()
	return w.Update(w.scenario.patched(w.scenario.stored, patch))
}

// PatchPod is Patch below spec.template.spec.
func (w Writer) PatchPod(patch string) Result {
	w.scenario.t.Helper()
	return w.Patch(Pod(patch))
}

// PatchContainer is Patch on the members of the container db, given without braces.
func (w Writer) PatchContainer(members string) Result {
	w.scenario.t.Helper()
	return w.Patch(Container(members))
}

// Pod returns a patch of the set from one of its pod spec.
func Pod(patch string) string { return "{spec: {template: {spec: " + patch + "}}}" }

// Container returns a patch of the set from members of the container db.
func Container(members string) string { return Pod("{containers: [{name: db, " + members + "}]}") }

// SetImage changes the image of the container db.
func (w Writer) SetImage() Result {
	w.scenario.t.Helper()
	return w.PatchContainer("image: 'example/db:2'")
}

// Update sends a whole set. With an old resourceVersion, it is a stale write.
func (w Writer) Update(set *appsv1.StatefulSet) Result {
	w.scenario.t.Helper()
	return w.submit(w.scenario.managed(set.DeepCopy(), w.Manager, ""))
}

// Apply sends a forced server-side apply of a partial set, written in YAML.
func (w Writer) Apply(partial string) Result {
	s := w.scenario
	s.t.Helper()
	applied := &unstructured.Unstructured{}
	require.NoError(s.t, yaml.Unmarshal([]byte(partial), &applied.Object))
	applied.SetGroupVersionKind(s.stored.GroupVersionKind())
	w.ByUserAgent = false
	return w.submit(must(s.fieldManager(applied.GroupVersionKind(), "").Apply(s.Stored(), applied, w.Manager, true))(s.t).(*appsv1.StatefulSet))
}

// ApplyExport applies all that the set has, as when an export is put under GitOps.
func (w Writer) ApplyExport() Result {
	w.scenario.t.Helper()
	export := w.scenario.Stored()
	export.ManagedFields, export.Status = nil, appsv1.StatefulSetStatus{}
	return w.Apply(string(must(json.Marshal(export))(w.scenario.t)))
}

// RollBack does as kubectl rollout undo: it puts back the template that was in place so many revisions ago.
func (w Writer) RollBack(revisions int) Result {
	s := w.scenario
	s.t.Helper()
	set := s.Stored()
	set.Spec.Template = s.templates[len(s.templates)-1-revisions].content
	return w.Update(set)
}

// AnnotateThroughStatus writes to /status, which is never sent to the guard.
func (w Writer) AnnotateThroughStatus(annotations map[string]string) {
	s := w.scenario
	set := s.Stored()
	set.Annotations = annotations
	s.put(s.managed(set, w.Manager, "status"))
}
