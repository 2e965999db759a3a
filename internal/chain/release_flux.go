package chain

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const fluxSources = "source.toolkit.fluxcd.io/v1"

func (r *Release) readFlux(live *object.Object) {
	spec, status := live.Get("spec"), live.Get("status")
	r.TargetNamespace = cmp.Or(spec.Get("targetNamespace").Text(), live.Ref.Namespace)
	r.IsRemote = spec.Get("kubeConfig") != nil
	r.HasInventory = status.Get("inventory") != nil
	for _, entry := range status.Get("inventory", "entries").Items {
		// An id is NAMESPACE_NAME_GROUP_KIND. Only the names of RBAC objects have further underscores.
		if parts := strings.Split(entry.Get("id").Text(), "_"); len(parts) == 4 {
			version := schema.GroupVersion{Group: parts[2], Version: entry.Get("v").Text()}
			r.list(object.Ref{APIVersion: version.String(), Kind: parts[3], Namespace: parts[0], Name: parts[1]}, false)
		}
	}

	applied := status.Get("lastAppliedRevision").Text()
	for _, snapshot := range status.Get("history").Items {
		applied = cmp.Or(applied, snapshot.Get("chartVersion").Text()) // a HelmRelease lists the newest first
	}
	// A Kustomization of an OCI artifact also names the commit that the artifact was built from.
	r.addRevisions(applied, status.Get("lastAppliedOriginRevision").Text())
	r.source = sourceOf(live)
	if spec.Get("sourceRef") != nil {
		r.fetchedFrom = []string{r.source.ref.Namespace + "/" + r.source.ref.Kind + "/" + r.source.ref.Name}
	}
	for _, values := range cmp.Or(spec.Get("valuesFrom"), spec.Get("postBuild", "substituteFrom")).Items {
		kind, name := values.Get("kind").Text(), values.Get("name").Text()
		r.values = append(r.values, object.Ref{APIVersion: "v1", Kind: kind, Namespace: live.Ref.Namespace, Name: name})
	}
	for _, entry := range live.Managed {
		if entry.IsStatus() {
			r.reconciled = latest(r.reconciled, entry.Time)
		}
	}

	r.Verdict = *r.fluxVerdict(live)
	chart := spec.Get("chart", "spec")
	isFromGit := chart.Get("sourceRef", "kind").Text() == "GitRepository"
	if isFromGit && chart.Get("reconcileStrategy").Text() != "Revision" {
		r.Verdict.Caveats = []string{
			"it takes a commit only if that changes the chart's version, as its reconcileStrategy is not Revision",
		}
	}
}

// verdictWithValues holds a release whose values were written after its last reconcile.
// By default Flux does not watch those ConfigMaps and Secrets.
func (r *Release) verdictWithValues(ctx context.Context, source Source) Verdict {
	if r.Verdict.State != Applied || r.reconciled.IsZero() {
		return r.Verdict
	}
	for _, ref := range r.values {
		writes, err := source.Config(ctx, ref)
		if HasFailed(err) {
			return *notRead("its values", err)
		}
		if slices.ContainsFunc(writes, func(write DataWrite) bool { return write.Time.After(r.reconciled) }) {
			name := ref.Kind + "/" + finding.Name(ref.Name)
			return *because(Pending, "%s has changed since Flux last read its values", name).by(ByValues).about(ref)
		}
	}
	return r.Verdict
}

func (r *Release) fluxVerdict(live *object.Object) *Verdict {
	status, ready := live.Get("status"), conditionOf(live, "Ready")
	observed := max(status.Get("observedGeneration").Int(0), ready.Get("observedGeneration").Int(0))
	isFailing := conditionStatus(live, "Ready") == "False" && ready.Get("reason").Text() != "DependencyNotReady"
	isReconciling := conditionStatus(live, "Ready") != "True" || conditionStatus(live, "Reconciling") == "True"
	switch {
	case isSuspended(live):
		return because(Paused, "it is suspended, so a change to its source is not applied")
	case observed < live.Generation():
		return because(Pending, "it is at generation %d, which Flux has not applied yet", live.Generation()).by(ByStatus)
	case isFailing && conditionStatus(live, "Remediated") == "True":
		cause := cmp.Or(conditionOf(live, "Released"), ready)
		return because(Failing, "Flux has rolled it back to %s: %s", r.revisionText(), fluxMessage(cause)).by(ByRollback)
	case isFailing:
		return because(Failing, "it reports Ready=False: %s", fluxMessage(ready))
	case hasUnansweredRequest(live):
		return because(Pending, "a reconcile was requested, and Flux has not finished it").by(ByRequest)
	case isReconciling && isRoutine(live):
		return because(Pending, "Flux is checking it again").by(ByRoutine)
	case isReconciling:
		return because(Pending, "Flux is at work on it, and says: %s", fluxMessage(ready)).by(ByStatus)
	}
	return because(Applied, "Flux has applied %s", r.revisionText())
}

// isRoutine is true of the reconcile that Flux runs at each interval, with nothing new to apply.
// A HelmRelease stays Ready during that, and a Kustomization turns Unknown.
func isRoutine(live *object.Object) bool {
	status, ready := live.Get("status"), conditionStatus(live, "Ready")
	if status.Get("observedGeneration").Int(0) != live.Generation() {
		return false
	}
	if ready == "Unknown" {
		applied := status.Get("lastAppliedRevision").Text()
		return applied != "" && applied == status.Get("lastAttemptedRevision").Text()
	}
	return ready == "True"
}

func isSuspended(live *object.Object) bool { return live.Get("spec", "suspend").Text() == "true" }

// hasUnansweredRequest goes by the annotation that flux reconcile and a Receiver set.
// Flux copies the annotation's value to the status once it has finished.
func hasUnansweredRequest(live *object.Object) bool {
	requested := live.Annotation("reconcile.fluxcd.io/requestedAt")
	return requested != "" && requested != live.Get("status", "lastHandledReconcileAt").Text()
}

func conditionOf(live *object.Object, conditionType string) *field.Node {
	for _, condition := range live.Get("status", "conditions").Items {
		if condition.Get("type").Text() == conditionType {
			return condition
		}
	}
	return nil
}

func conditionStatus(live *object.Object, conditionType string) string {
	return conditionOf(live, conditionType).Get("status").Text()
}

func fluxMessage(condition *field.Node) string {
	return quoted(cmp.Or(condition.Get("message").Text(), condition.Get("reason").Text(), "nothing yet"))
}

func quoted(message string) string { return text.Clip(text.Mask(message), 2*finding.MaxMessage) }

// fluxSource is a GitRepository, a HelmChart or the like, with the revision that its consumer last took from it.
type fluxSource struct {
	ref   object.Ref
	taken string
}

// sourceOf takes a Kustomization, a HelmRelease or a HelmChart. For any other object the source has no name.
func sourceOf(live *object.Object) fluxSource {
	status := live.Get("status")
	reference := cmp.Or(live.Get("spec", "sourceRef"), live.Get("spec", "chartRef"))
	ref := object.Ref{
		APIVersion: fluxSources, Kind: reference.Get("kind").Text(), Name: reference.Get("name").Text(),
		Namespace: cmp.Or(reference.Get("namespace").Text(), live.Ref.Namespace),
	}
	if chart := status.Get("helmChart").Text(); chart != "" && reference == nil {
		ref.Kind = "HelmChart"
		ref.Namespace, ref.Name, _ = strings.Cut(chart, "/")
	}
	taken := cmp.Or(
		status.Get("lastAttemptedRevisionDigest"),
		status.Get("lastAttemptedRevision"),
		status.Get("observedSourceArtifactRevision"),
	)
	return fluxSource{ref, taken.Text()}
}

// follow goes up from a release that is applied, as from a HelmRelease to its HelmChart and on to the GitRepository.
// A source that may not be read holds nothing, and the commands list it as not checked.
func (s fluxSource) follow(ctx context.Context, source Source, applied Verdict) Verdict {
	for range maxDepth {
		if s.ref.Name == "" {
			break
		}
		live, err := source.Object(ctx, s.ref)
		if HasFailed(err) {
			return *notRead("its source", err)
		}
		if err != nil {
			break
		}
		if held := s.holds(live); held != nil {
			return *held
		}
		s = sourceOf(live)
	}
	return applied
}

// holds returns the verdict of a release that the source holds up, or nil.
func (s fluxSource) holds(live *object.Object) *Verdict {
	name := finding.Name(s.ref.Kind + "/" + s.ref.Name)
	if live == nil {
		return because(Failing, "its source %s does not exist", name).by(BySource).about(s.ref)
	}
	fetched := live.Get("status", "artifact", "revision").Text()
	switch ready := conditionOf(live, "Ready"); {
	case fetched == "":
		return nil // as a HelmRepository of the type oci, which is never fetched
	case !strings.HasSuffix(fetched, s.taken):
		return because(Pending, "%s has %s, which Flux has not applied yet", name, finding.Name(fetched)).by(ByStatus)
	case isSuspended(live):
		return because(Paused, "its source %s is suspended, so a change there is not applied", name).
			by(BySource).about(s.ref)
	case hasUnansweredRequest(live):
		return because(Pending, "a reconcile of %s was requested, and Flux has not finished it", name).by(ByRequest)
	case ready.Get("status").Text() == "False":
		return because(Failing, "its source %s reports Ready=False: %s", name, fluxMessage(ready)).
			by(BySource).about(s.ref)
	}
	return nil
}
