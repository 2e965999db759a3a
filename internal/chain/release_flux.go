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
		r.values = append(r.values, object.Ref{APIVersion: "v1", Kind: values.Get("kind").Text(), Namespace: live.Ref.Namespace, Name: values.Get("name").Text()})
	}
	for _, entry := range live.Managed {
		if entry.IsStatus() {
			r.reconciled = latest(r.reconciled, entry.Time)
		}
	}

	r.Verdict = *r.fluxVerdict(live)
	chart := spec.Get("chart", "spec")
	if chart.Get("sourceRef", "kind").Text() == "GitRepository" && chart.Get("reconcileStrategy").Text() != "Revision" {
		r.Verdict.Caveats = []string{"it takes a commit only if that changes the chart's version, as its reconcileStrategy is not Revision"}
	}
}

// verdictWithValues holds a release whose values were written after its last reconcile. By default Flux does not watch those.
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
			return *because(Pending, nil, "%s/%s has changed since Flux last read its values", ref.Kind, finding.Name(ref.Name)).by(ByValues, ref)
		}
	}
	return r.Verdict
}

func (r *Release) fluxVerdict(live *object.Object) *Verdict {
	status, ready := live.Get("status"), conditionOf(live, "Ready")
	observed := max(status.Get("observedGeneration").Int(0), ready.Get("observedGeneration").Int(0))
	isFailing := ready.Get("status").Text() == "False" && ready.Get("reason").Text() != "DependencyNotReady"
	isReconciling := ready.Get("status").Text() != "True" || conditionOf(live, "Reconciling").Get("status").Text() == "True"
	switch {
	case isSuspended(live):
		return because(Paused, nil, "it is suspended, so a change to its source is not applied")
	case observed < live.Generation():
		return because(Pending, nil, "it is at generation %d, which Flux has not applied yet", live.Generation()).by(ByStatus, object.Ref{})
	case isFailing && conditionOf(live, "Remediated").Get("status").Text() == "True":
		cause := cmp.Or(conditionOf(live, "Released"), ready)
		return because(Failing, nil, "Flux has rolled it back to %s: %s", r.revisionText(), fluxMessage(cause)).by(ByRollback, object.Ref{})
	case isFailing:
		return because(Failing, nil, "it reports Ready=False: %s", fluxMessage(ready))
	case hasUnansweredRequest(live):
		return because(Pending, nil, "a reconcile was requested, and Flux has not finished it").by(ByRequest, object.Ref{})
	case isReconciling && isRoutine(live, ready):
		return because(Pending, nil, "Flux is checking it again").by(ByRoutine, object.Ref{})
	case isReconciling:
		return because(Pending, nil, "Flux is at work on it, and says: %s", fluxMessage(ready)).by(ByStatus, object.Ref{})
	}
	return because(Applied, nil, "Flux has applied %s", r.revisionText())
}

// isRoutine is true of the reconcile at each interval. A HelmRelease stays Ready during that, and a Kustomization turns Unknown.
func isRoutine(live *object.Object, ready *field.Node) bool {
	status := live.Get("status")
	applied := status.Get("lastAppliedRevision").Text()
	isSameRevision := applied != "" && applied == status.Get("lastAttemptedRevision").Text()
	isSameSpec := status.Get("observedGeneration").Int(0) == live.Generation()
	return isSameSpec && (ready.Get("status").Text() == "True" || ready.Get("status").Text() == "Unknown" && isSameRevision)
}

func isSuspended(live *object.Object) bool { return live.Get("spec", "suspend").Text() == "true" }

// hasUnansweredRequest goes by the annotation that flux reconcile and a Receiver set, which Flux copies to the status once it is through.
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

func fluxMessage(condition *field.Node) string {
	return quoted(cmp.Or(condition.Get("message").Text(), condition.Get("reason").Text(), "nothing yet"))
}

func quoted(message string) string { return text.Clip(text.Mask(message), 2*finding.MaxMessage) }

// fluxSource is a GitRepository, a HelmChart or the like, with the revision of it that was last taken.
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
	taken := cmp.Or(status.Get("lastAttemptedRevisionDigest"), status.Get("lastAttemptedRevision"), status.Get("observedSourceArtifactRevision"))
	return fluxSource{ref, taken.Text()}
}

// follow goes up from a release that is applied, as from a HelmRelease to its HelmChart and on to the GitRepository.
// A source that may not be read is left to the list of what was not checked.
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

func (s fluxSource) holds(live *object.Object) *Verdict {
	name := finding.Name(s.ref.Kind + "/" + s.ref.Name)
	if live == nil {
		return because(Failing, nil, "its source %s does not exist", name).by(BySource, s.ref)
	}
	fetched := live.Get("status", "artifact", "revision").Text()
	switch ready := conditionOf(live, "Ready"); {
	case fetched == "":
		return nil // as a HelmRepository of the type oci, which is never fetched
	case !strings.HasSuffix(fetched, s.taken):
		return because(Pending, nil, "%s has %s, which Flux has not applied yet", name, finding.Name(fetched)).by(ByStatus, object.Ref{})
	case isSuspended(live):
		return because(Paused, nil, "its source %s is suspended, so a change there is not applied", name).by(BySource, s.ref)
	case hasUnansweredRequest(live):
		return because(Pending, nil, "a reconcile of %s was requested, and Flux has not finished it", name).by(ByRequest, object.Ref{})
	case ready.Get("status").Text() == "False":
		return because(Failing, nil, "its source %s reports Ready=False: %s", name, fluxMessage(ready)).by(BySource, s.ref)
	}
	return nil
}
