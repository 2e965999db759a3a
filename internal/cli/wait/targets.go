package wait

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/owner"
)

// Named returns the targets of arguments such as db, deployment/web and nebulacluster/nebula.
func Named(mapper meta.RESTMapper, namespace string, args []string) ([]chain.Target, error) {
	var targets []chain.Target
	for _, arg := range args {
		ref, err := cluster.Resolve(mapper, arg)
		if err != nil {
			return nil, err
		}
		ref, err = cluster.Place(mapper, ref, namespace)
		if err != nil {
			return nil, err
		}
		targets = append(targets, chain.Target{Ref: ref})
	}
	return targets, nil
}

// Declared returns the targets in a manifest, and a note on the objects that it skips.
func Declared(mapper meta.RESTMapper, namespace string, contents cluster.Manifest) ([]chain.Target, []string, error) {
	var targets []chain.Target
	for _, declared := range contents.Workloads {
		ref := declared.Ref
		ref.Namespace, ref.UID = cmp.Or(ref.Namespace, namespace), ""
		targets = append(targets, chain.Target{Ref: ref, Declared: declared, IsListed: true})
	}
	for _, declared := range contents.CustomResources {
		ref, err := cluster.Place(mapper, declared.Ref, namespace)
		if err != nil {
			return nil, nil, err
		}
		targets = append(targets, chain.Target{Ref: ref, Declared: declared, IsListed: true})
	}
	if contents.OtherKinds == nil {
		return targets, nil, nil
	}
	kinds := slices.Sorted(slices.Values(contents.OtherKinds))
	return targets, []string{"objects of these kinds: " + strings.Join(kinds, ", ")}, nil
}

// RequireRevision applies --revision to every release among the targets.
func RequireRevision(targets []chain.Target, revision chain.WantedRevision) error {
	err := errors.New("--revision needs a HelmRelease, a Kustomization or an Application to wait for")
	for i, target := range targets {
		if owner.ToolOf(target.Ref) != "" {
			targets[i].Revision, err = revision, nil
		}
	}
	return err
}
