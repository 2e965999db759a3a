package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// isProbe reports whether the request is the dry run by which doctor asks the guard about itself.
func (r *Request) isProbe() bool {
	return r.isWorkload() && r.Operation == admissionv1.Create && r.DryRun && r.Name == finding.ProbeName
}

// IsSelfProbe reports whether the request is a replica's proof that the guard is called.
func (r *Request) IsSelfProbe() bool {
	return r.DryRun && r.isSecretOrConfigMap() && r.OldObject.Get("metadata", "labels", finding.SelfProbeLabel) != nil
}

func (g *Guard) answerProbe(ctx context.Context) (Outcome, error) {
	notices := []string{fmt.Sprintf("%sversion %s%s%s", finding.ProbeAnswer, g.version, finding.ProbeMode, g.config.Mode)}
	missing, err := g.cluster.MissingRights(ctx, g.neededRights())
	if len(missing) > 0 {
		notices = append(notices, finding.ProbeMissingRights+strings.Join(missing, ", "))
	}
	return Outcome{Notices: notices}, err
}

func (g *Guard) neededRights() (needed []authorizationv1.ResourceAttributes) {
	need := func(group, resource string, verbs ...string) {
		for _, verb := range verbs {
			right := authorizationv1.ResourceAttributes{Verb: verb, Group: group}
			right.Resource, right.Subresource, _ = strings.Cut(resource, "/")
			if !slices.Contains(needed, right) {
				needed = append(needed, right)
			}
		}
	}
	need("authorization.k8s.io", "subjectaccessreviews", "create")
	need("", "namespaces", "get", "list", "watch")
	need("", "events", "create")
	for _, kind := range workload.Kinds {
		if g.config.Catalog.Watches(kind.Name) {
			need(kind.Group, kind.Resource, "get", "list", "watch")
			need(kind.Group, kind.Revisions.Resource, "list")
		}
	}
	if g.Records != (noRecords{}) {
		need(rolloutcheck.Group, rolloutcheck.Resource.Resource, "get", "list", "watch", "create", "update", "delete")
		need(rolloutcheck.Group, rolloutcheck.Resource.Resource+"/status", "patch")
		need("", "pods", "list")
	}
	return needed
}
