// Package record maintains the RolloutChecks. In every replica the webhook notes in them the changes that it admits.
// In the elected replica a controller works out whether those changes have reached the pods.
package record

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
)

// Key names an owner, whatever its API version, in the namespace of its checks.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns the key of a reference.
func KeyOf(owner object.Ref) Key { return Key{owner.GroupKind(), owner.Namespace, owner.Name} }

func (k Key) String() string { return k.Namespace + "/" + k.GroupKind.String() + "/" + k.Name }

// ref has no API version, so the preferred one is read.
func (k Key) ref() object.Ref {
	return object.Ref{APIVersion: k.Group + "/", Kind: k.Kind, Namespace: k.Namespace, Name: k.Name}
}

// Summary is what every replica keeps of a check.
type Summary struct {
	Name  string
	Owner rolloutcheck.Version
	Alarm rolloutcheck.Alarm
	// UpdatedPods tells the monitor of progress.
	UpdatedPods string
	// NotReady is the reason of a check that is not ready.
	NotReady string

	isRecord bool
	// isSettled is true of a ready check in which nothing waits for the controller.
	isSettled bool
	accounts  []string
	refusals  map[string]rolloutcheck.Refusal
	lastDone  rolloutcheck.LastDone
	// input and admitted sum up what users and the webhook write. The controller is not woken by its own writes.
	input    string
	admitted []string
}

func summarise(item runtime.Object) *Summary {
	raw, _ := json.Marshal(item) // it came from JSON
	var check rolloutcheck.Check
	if json.Unmarshal(raw, &check) != nil {
		return nil
	}
	status := check.Status
	summary := &Summary{
		Name: check.Name, Owner: status.Owner, Alarm: status.Alarm, UpdatedPods: status.UpdatedPods,
		isRecord: check.IsRecord(), accounts: status.OperatorAccounts, refusals: status.Refusals, lastDone: status.LastDone,
	}
	summary.Owner.Ref = check.Owner()
	summary.Owner.UID = status.Owner.UID
	isJudged := status.ObservedGeneration == check.Generation && len(status.Admitted)+len(status.Refusals) == 0
	isAcceptanceNoted := !check.IsRecord() || check.Accepted() == status.Acceptance.Generation
	summary.isSettled = isJudged && isAcceptanceNoted && meta.IsStatusConditionTrue(status.Conditions, rolloutcheck.Ready)
	ready := meta.FindStatusCondition(status.Conditions, rolloutcheck.Ready)
	if ready != nil && ready.Status != metav1.ConditionTrue {
		summary.NotReady = ready.Reason
	}
	summary.admitted = slices.Sorted(maps.Keys(status.Admitted))
	summary.input = fmt.Sprint(check.UID, check.Generation, check.Accepted(), len(check.OwnerReferences), status.Refusals)
	return summary
}

// Store reads and writes the checks, and watches them once it runs.
type Store struct {
	client rest.Interface
	mirror *cluster.Mirror[*Summary]
	// wake is set while this replica runs the controller.
	wake atomic.Pointer[func(Key, time.Duration)]
}

const byOwner cluster.Index = "owner"

// NewStore takes any client of the API server.
func NewStore(client rest.Interface, watcher dynamic.Interface) *Store {
	s := &Store{client: client, mirror: cluster.NewMirror(watcher.Resource(rolloutcheck.Resource), summarise)}
	s.mirror.PageSize = 25 // a record may have 64 KiB, and takes many times that while it is decoded
	s.mirror.AddIndex(byOwner, func(summary *Summary) string {
		if summary == nil {
			return ""
		}
		return KeyOf(summary.Owner.Ref).String()
	})
	s.mirror.OnChange = s.changed
	return s
}

// Run watches the checks until ctx ends. Without the CRD it goes on trying.
func (s *Store) Run(ctx context.Context, log *zap.Logger) {
	s.mirror.Run(ctx, log.With(zap.String("resource", rolloutcheck.Resource.Resource)))
}

// storedAfter delays the reconcile for an admitted change. There is nothing to assess until the change is stored,
// and the watch of the owner then wakes the controller anyway.
const storedAfter = time.Second

func (s *Store) changed(before, after *Summary) {
	wake := s.wake.Load()
	switch {
	case wake == nil:
	case before == nil || after == nil || before.input != after.input:
		for _, summary := range []*Summary{before, after} {
			if summary != nil {
				(*wake)(KeyOf(summary.Owner.Ref), 0)
			}
		}
	case !slices.Equal(before.admitted, after.admitted):
		(*wake)(KeyOf(after.Owner.Ref), storedAfter)
	}
}

// Records returns the summaries of all records, and whether they are current.
func (s *Store) Records() ([]*Summary, bool) {
	all, isCurrent := s.mirror.All()
	return slices.DeleteFunc(all, func(summary *Summary) bool { return summary == nil || !summary.isRecord }), isCurrent
}

// checksOf returns an owner's checks. Those of a cluster-scoped one may be in any namespace.
func (s *Store) checksOf(owner Key) []*Summary {
	if owner.Namespace != "" {
		group, _ := s.mirror.ByIndex(byOwner, owner.String()) // an old list is better than none
		return group
	}
	all, _ := s.mirror.All()
	return slices.DeleteFunc(all, func(summary *Summary) bool {
		return summary == nil || summary.Owner.Name != owner.Name || summary.Owner.GroupKind() != owner.GroupKind
	})
}

// recordOf returns an empty summary for an owner that has no record.
func (s *Store) recordOf(owner Key) *Summary {
	for _, summary := range s.checksOf(owner) {
		if summary.isRecord {
			return summary
		}
	}
	return &Summary{}
}

// inNamespace points a request at the checks of a namespace, and has it speak JSON.
func inNamespace(request *rest.Request, namespace string) *rest.Request {
	return request.AbsPath("/apis", rolloutcheck.APIVersion).Namespace(namespace).
		Resource(rolloutcheck.Resource.Resource).SetHeader("Accept", runtime.ContentTypeJSON)
}

func do(ctx context.Context, request *rest.Request) (*rolloutcheck.Check, error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	raw, _ := result.Raw()
	check := &rolloutcheck.Check{}
	return check, json.Unmarshal(raw, check)
}

func send(ctx context.Context, request *rest.Request, check *rolloutcheck.Check) (*rolloutcheck.Check, error) {
	body, _ := json.Marshal(check) // these types always encode
	return do(ctx, inNamespace(request, check.Namespace).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
}

// get returns nil for a check that does not exist.
func (s *Store) get(ctx context.Context, namespace, name string) (*rolloutcheck.Check, error) {
	check, err := do(ctx, inNamespace(s.client.Get(), namespace).Name(name))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return check, err
}

func (s *Store) create(ctx context.Context, check *rolloutcheck.Check) (*rolloutcheck.Check, error) {
	return send(ctx, s.client.Post(), check)
}

func (s *Store) update(ctx context.Context, check *rolloutcheck.Check) (*rolloutcheck.Check, error) {
	return send(ctx, s.client.Put().Name(check.Name), check)
}

// updateStatus fails with a conflict if the webhook has marked the check since it was read.
// So a verdict from before a change never overwrites the mark.
func (s *Store) updateStatus(ctx context.Context, check *rolloutcheck.Check) error {
	_, err := send(ctx, s.client.Put().Name(check.Name).SubResource("status"), check)
	return err
}

// statusPatch is the part of a status that the webhook writes. A merge patch needs no read and meets no conflict.
type statusPatch struct {
	Conditions       []metav1.Condition               `json:"conditions,omitempty"`
	Admitted         map[string]rolloutcheck.Admitted `json:"admitted,omitempty"`
	Refusals         map[string]rolloutcheck.Refusal  `json:"refusals,omitempty"`
	OperatorAccounts []string                         `json:"operatorAccounts,omitempty"`
}

func (s *Store) patchStatus(ctx context.Context, namespace, name string, patch statusPatch) error {
	body, _ := json.Marshal(map[string]statusPatch{"status": patch}) // these types always encode
	request := inNamespace(s.client.Patch(types.MergePatchType), namespace).Name(name).SubResource("status")
	return request.Body(body).Do(ctx).Error()
}

func (s *Store) delete(ctx context.Context, check *rolloutcheck.Check) error {
	body, _ := json.Marshal(metav1.NewRVDeletionPrecondition(check.ResourceVersion)) // it always encodes
	request := inNamespace(s.client.Delete(), check.Namespace).Name(check.Name)
	return request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx).Error()
}
