package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Gone is an owner that does not exist.
const Gone = "gone"

// NoSuchKind is an owner whose kind the cluster does not have.
const NoSuchKind = "no such kind"

// Cluster answers the guard's lookups.
type Cluster struct {
	// Labels and Annotations are the namespace's.
	Labels, Annotations map[string]string
	// WatchedNamespace, if set, is what a lagging watch has of the namespace.
	WatchedNamespace *config.Namespace
	// OwnerYAML is the owner, or Gone. Empty, the guard may not read it.
	OwnerYAML string
	// OwnerAge is how long ago the owner was made, and so last changed unless it has a generation.
	OwnerAge time.Duration
	// HidesOwner leaves the owner to explain alone.
	HidesOwner bool
	// WatchedOwnerYAML, if set, is what a lagging watch has of the owner.
	WatchedOwnerYAML string
	// KindIsUncovered leaves the owner's kind out of the webhook entry for overrides.
	KindIsUncovered bool
	// OperatorAccounts are those in the owner's record, and RightsOf has the rights of accounts other than the writer.
	OperatorAccounts []string
	RightsOf         map[string]ownership.Rights
	// Changes and Refusals are what the guard has noted there.
	Changes  []rolloutcheck.Admitted
	Refusals []rolloutcheck.Refusal
	// Failing names the lookups that fail: namespace, summary, set, rights, owner, entries, siblings and revisions.
	Failing []string
	// Lookups lists those that the latest step made.
	Lookups []string

	scenario *Scenario
	writer   Writer
	mu       sync.Mutex
}

func (c *Cluster) look(what string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Lookups = append(c.Lookups, what)
	if slices.Contains(c.Failing, what) {
		return errors.New("no answer")
	}
	return nil
}

// Namespace implements admission.Cluster.
func (c *Cluster) Namespace(_ context.Context, _ string, since time.Time) (config.Namespace, error) {
	if c.WatchedNamespace != nil && since.IsZero() {
		return *c.WatchedNamespace, nil
	}
	return config.NamespaceOf(c.Labels, c.Annotations), c.look("namespace")
}

// MissingRights implements admission.Cluster.
func (*Cluster) MissingRights(context.Context, []authorizationv1.ResourceAttributes) ([]string, error) {
	return nil, nil
}

// Rights implements admission.Cluster.
func (c *Cluster) Rights(_ context.Context, user authenticationv1.UserInfo, _ object.Ref, asked ownership.Rights, since time.Time) (ownership.Rights, error) {
	if user.Username != c.writer.User {
		return c.RightsOf[user.Username] & asked, c.look("rights")
	}
	rights := c.writer.Rights
	if !since.IsZero() {
		rights |= c.writer.JustGranted
	}
	return rights & asked, c.look("rights")
}

// Owner implements admission.Cluster.
func (c *Cluster) Owner(_ context.Context, of *config.OwnerRef, since time.Time) (owner.Owner, error) {
	if c.WatchedOwnerYAML != "" && since.IsZero() {
		watched := &Cluster{OwnerYAML: c.WatchedOwnerYAML, OwnerAge: c.OwnerAge, scenario: c.scenario}
		return watched.ownerState(of), c.look("owner")
	}
	if c.HidesOwner {
		return owner.Owner{}, c.look("owner")
	}
	return c.ownerState(of), c.look("owner")
}

func (c *Cluster) ownerState(of *config.OwnerRef) owner.Owner {
	switch c.OwnerYAML {
	case "":
		return owner.Owner{}
	case NoSuchKind:
		return owner.Owner{Presence: owner.NoSuchKind}
	case Gone:
		return owner.Owner{Presence: owner.Missing}
	}
	t := c.scenario.t
	return owner.Read(must(object.Parse(must(json.Marshal(c.ownerResource()))(t)))(t), of.Profile)
}

func (c *Cluster) ownerResource() *unstructured.Unstructured {
	ref := ownership.Of(c.scenario.Object(), c.scenario.config.Catalog).Owner.Ref
	resource := &unstructured.Unstructured{}
	require.NoError(c.scenario.t, utiljson.Unmarshal(must(yaml.YAMLToJSON([]byte(c.OwnerYAML)))(c.scenario.t), &resource.Object))
	resource.SetName(ref.Name)
	resource.SetCreationTimestamp(metav1.NewTime(time.Now().Add(-c.OwnerAge)))
	resource.SetNamespace(ref.Namespace)
	resource.SetGroupVersionKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	return resource
}

// JudgesOverridesOn implements admission.Cluster.
func (c *Cluster) JudgesOverridesOn(context.Context, *config.OwnerRef) (bool, error) {
	return !c.KindIsUncovered, c.look("entries")
}

// Siblings implements admission.Cluster.
func (c *Cluster) Siblings(context.Context, *config.OwnerRef) ([]*workload.Workload, error) {
	if err := c.look("siblings"); err != nil {
		return nil, err
	}
	return c.scenario.workloads(), nil
}

// Revisions implements admission.Cluster.
func (c *Cluster) Revisions(context.Context, *workload.Workload) ([]workload.Revision, error) {
	if err := c.look("revisions"); err != nil {
		return nil, err
	}
	return c.scenario.revisions(), nil
}

// Summary implements admission.Cluster.
func (c *Cluster) Summary(context.Context, *object.Scale) (admission.Summary, error) {
	return admission.Summarise(c.scenario.Object(), c.scenario.config.Catalog), c.look("summary")
}

// Scaled implements admission.Cluster.
func (c *Cluster) Scaled(context.Context, *object.Scale, time.Time) (*object.Object, error) {
	return c.scenario.Object(), c.look("set")
}

// Watched implements admission.Cluster. A scenario's sets have no resourceVersion to tell a current copy by.
func (*Cluster) Watched(object.Ref) *workload.Workload { return nil }
