package explain

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/cli/cluster"
	"github.com/stsguard/stsguard/internal/cli/manifest"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/diagnosis"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

// FromFile reports in full on the sets of a file that the query and the argument select.
func FromFile(contents manifest.Contents, query cluster.Query, arg string, settings policy.Settings) (Result, error) {
	var result Result
	selector, err := labels.Parse(query.Selector)
	if err != nil {
		return result, fmt.Errorf("--selector: %w", err)
	}
	var all []*diagnosis.Case
	for _, set := range contents.Sets {
		all = append(all, diagnosis.Open(set, diagnosis.Setting{Now: time.Now(), Policy: settings}))
	}
	for _, saved := range all {
		set := saved.Set()
		inNamespace := query.Namespace == "" || set.Ref.Namespace == "" || set.Ref.Namespace == query.Namespace
		if inNamespace && isNamed(saved, arg) && selector.Matches(set.Labels()) {
			result.Items = append(result.Items, saved.Explain(evidenceIn(contents, all, saved)))
		}
		if err := set.Err(); err != nil {
			return result, fmt.Errorf("StatefulSet %s: %w", finding.Name(set.Ref.Name), err)
		}
	}
	return result, nil
}

// isNamed knows no plurals or short names, as those come from a cluster.
func isNamed(saved *diagnosis.Case, arg string) bool {
	kind, name := cluster.Split(arg)
	if kind == "" {
		return name == "" || name == saved.Set().Ref.Name
	}
	of := saved.Owner()
	return of != nil && of.Ref.Name == name && (strings.EqualFold(kind, of.Ref.Kind) || strings.EqualFold(kind, of.Profile.Owner))
}

func evidenceIn(contents manifest.Contents, all []*diagnosis.Case, of *diagnosis.Case) diagnosis.Evidence {
	set := of.Set()
	evidence := diagnosis.Evidence{
		Pods:      belongingTo(set.Ref, contents.Pods, diagnosis.ReadPod),
		Events:    belongingTo(set.Ref, contents.Events, diagnosis.ReadEvent),
		Revisions: belongingTo(set.Ref, contents.Revisions, diagnosis.ReadRevision),
	}
	// People often save only the pod that they wonder about.
	evidence.HasAllPods = len(evidence.Pods) >= max(rollout.StatusOf(set).Pods, 1)
	if wanted := of.Owner(); wanted != nil {
		for _, resource := range contents.CustomResources {
			if ref := resource.Ref; ref.GroupKind() == wanted.Ref.GroupKind() && ref.Name == wanted.Ref.Name && cmp.Or(ref.Namespace, set.Ref.Namespace) == set.Ref.Namespace {
				evidence.Owner = owner.Read(resource, wanted.Profile)
			}
		}
	}
	if evidence.Owner.Presence == owner.Present {
		var outlines []owner.Outline
		for _, other := range all {
			if other.Owner() != nil && other.Owner().Key() == of.Owner().Key() {
				outlines = append(outlines, other.Outline())
			}
		}
		evidence.Family = owner.NewFamily(of.Owner(), evidence.Owner, outlines)
	}
	return evidence
}

// belongingTo goes by names, as a file that was tidied has no UIDs.
func belongingTo[T any](set object.Ref, objects []*object.Object, read func(*object.Object) (T, object.Ref)) []T {
	var own []T
	for _, candidate := range objects {
		if summary, of := read(candidate); of.Kind == "StatefulSet" && of.Name == set.Name && of.Namespace == set.Namespace {
			own = append(own, summary)
		}
	}
	return own
}
