package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// grant is a user's rights, and the resource that they were checked on.
type grant struct {
	ownership.Rights
	on ownerResource
}

// Rights returns those of the asked rights that a user has on an owner.
// They go by the kind's plural, which a new CRD may have changed, so a fresh answer needs fresh discovery too.
func (l *Watches) Rights(
	ctx context.Context, user authenticationv1.UserInfo, of object.Ref, asked ownership.Rights, since time.Time,
) (ownership.Rights, error) {
	key := rightsKey(user, of, asked)
	lookUp := func(since time.Time) (grant, error) {
		return l.rights.get(ctx, question{user.Username, key, since}, func(ctx context.Context) (grant, error) {
			return l.checkRights(ctx, user, of, asked)
		})
	}
	if since.IsZero() {
		found, err := lookUp(since)
		return found.Rights, err
	}
	var current ownerResource
	var discovery errgroup.Group
	discovery.Go(func() (err error) {
		current, err = l.resourceOf(ctx, of, since)
		return err
	})
	found, err := lookUp(since)
	err = cmp.Or(discovery.Wait(), err)
	if err == nil && found.on != current {
		found, err = lookUp(time.Now())
	}
	return found.Rights, err
}

// checkRights runs all checks together.
func (l *Watches) checkRights(
	ctx context.Context, user authenticationv1.UserInfo, of object.Ref, asked ownership.Rights,
) (grant, error) {
	resource, err := l.resourceOf(ctx, of, time.Time{})
	if err != nil {
		return grant{}, err
	}
	var granted, unsettled atomic.Uint32
	var checks errgroup.Group
	for right := range asked.Each {
		for _, target := range resource.targets(right, of) {
			checks.Go(func() error {
				allowed, err := l.allows(ctx, user, target)
				if allowed {
					granted.Or(uint32(right))
				} else if err != nil {
					unsettled.Or(uint32(right))
				}
				return err
			})
		}
	}
	if err := checks.Wait(); unsettled.Load()&^granted.Load() != 0 {
		return grant{}, err
	}
	return grant{ownership.Rights(granted.Load()), resource}, nil
}

// targets returns the requests of which any one amounts to a right.
func (r ownerResource) targets(right ownership.Rights, of object.Ref) []authorizationv1.ResourceAttributes {
	first := authorizationv1.ResourceAttributes{
		Verb: "update", Group: r.Group, Resource: r.Resource, Namespace: r.scope(of.Namespace), Name: of.Name,
	}
	secondVerb := "patch"
	switch {
	case right == ownership.ReadOwner:
		first.Verb, secondVerb = "get", "list"
	case right == ownership.WriteStatus && r.hasStatus:
		first.Subresource = "status"
	case right == ownership.WriteAnything:
		first.Group, first.Resource = "no-such-group.stsguard.io", "nosuchresources"
	}
	second := first
	second.Verb = secondVerb
	return []authorizationv1.ResourceAttributes{first, second}
}

func (l *Watches) allows(
	ctx context.Context, user authenticationv1.UserInfo, target authorizationv1.ResourceAttributes,
) (bool, error) {
	spec := authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: &target, User: user.Username, UID: user.UID, Groups: user.Groups,
		Extra: map[string]authorizationv1.ExtraValue{},
	}
	for key, values := range user.Extra {
		spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	asked := &authorizationv1.SubjectAccessReview{Spec: spec}
	review, err := l.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, asked, metav1.CreateOptions{})
	switch {
	case err != nil:
		return false, err
	case !review.Status.Allowed && review.Status.EvaluationError != "":
		return false, errors.New(review.Status.EvaluationError)
	}
	return review.Status.Allowed, nil
}

// rightsKey is a digest, because some users belong to hundreds of groups.
func rightsKey(user authenticationv1.UserInfo, of object.Ref, asked ownership.Rights) string {
	parts := append([]string{strconv.Itoa(int(asked)), of.Key(), user.Username, user.UID}, user.Groups...)
	for _, key := range slices.Sorted(maps.Keys(user.Extra)) {
		// These differ from token to token and grant nothing.
		if !strings.HasPrefix(key, "authentication.kubernetes.io/") {
			parts = append(append(parts, "", key), user.Extra[key]...)
		}
	}
	digest := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return string(digest[:])
}

// MissingRights lists those of the needed rights that the guard itself lacks.
func (l *Watches) MissingRights(ctx context.Context, needed []authorizationv1.ResourceAttributes) ([]string, error) {
	var missing []string
	for _, right := range needed {
		asked := &authorizationv1.SelfSubjectAccessReview{}
		asked.Spec.ResourceAttributes = &right
		review, err := l.client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, asked, metav1.CreateOptions{})
		if err != nil {
			return nil, fmt.Errorf("checking our own rights: %w", err)
		}
		if !review.Status.Allowed {
			missing = append(missing, right.Verb+" "+right.Resource)
		}
	}
	return missing, nil
}
