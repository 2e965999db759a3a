package chain_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// shop is a namespace that changes over simulated time. It starts with the owner Store/db and its StatefulSet db.
type shop struct {
	t          *testing.T
	owner, set string
	others     []string
	around     surroundings
	config     string
	options    chain.Options
	// errs has the answer to a read: of "owner", "record", "claims" and so on, or of a kind of workload.
	// "whole Store" is for a read of the whole object, and "owner part" for another owner than db.
	errs map[string]error
	// namesTheSet asks for the StatefulSet in place of the owner.
	namesTheSet, isFile, isOwnerGone bool
	// goneAs is what isOwnerGone means, if not Missing.
	goneAs owner.Presence
	// isListed and declared are as in a Target.
	isListed bool
	declared string
	// newer is the owner as a second read finds it, or "" if it has not changed.
	newer string
	// nodeReady is the status of every Node's condition Ready, or "" where none can be read.
	nodeReady string

	record *rolloutcheck.Check
}

func inShop(t *testing.T, rows map[string]func(*shop)) {
	t.Helper()
	for name, play := range rows {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				play(&shop{
					t: t, owner: apistub.Owner("Store", "db"), set: ownedSet("db"), errs: map[string]error{},
					options: chain.Options{Settle: chain.DefaultSettle},
				})
			})
		})
	}
}

func ownedSet(name string, patches ...string) string {
	return apistub.With(apistub.Set(name, apistub.OwnedBy("Store", "db")), patches...)
}

func (s *shop) parse(document string) *object.Object {
	parsed, err := object.Parse([]byte(document))
	require.NoError(s.t, err)
	return parsed
}

func (s *shop) patchOwner(patches ...string) { s.owner = apistub.With(s.owner, patches...) }
func (s *shop) patchSet(patches ...string)   { s.set = apistub.With(s.set, patches...) }
func (s *shop) profile(keys string) {
	s.config = "operators: [{owner: Store.example.com, " + keys + "}]"
}

func (s *shop) startWait() {
	started := time.Now()
	s.options.Memory = &chain.Memory{Started: func() time.Time { return started }}
}

func (s *shop) source() chain.Source {
	settings, err := config.Read(strings.NewReader(s.config))
	require.NoError(s.t, err)
	s.options.Settings = settings.Settings
	contents, err := cluster.ReadManifest(strings.NewReader(strings.Join(append([]string{s.owner, s.set}, s.others...), "\n---\n")))
	require.NoError(s.t, err)
	return shopSource{cluster.NewFile(contents, settings.Catalog), s}
}

func (s *shop) assess() *chain.Node {
	source, target := s.source(), chain.Target{Ref: s.parse(s.owner).Ref, IsListed: s.isListed}
	if s.namesTheSet {
		target.Ref = s.parse(s.set).Ref
	}
	if s.declared != "" {
		target.Declared = s.parse(s.declared)
	}
	node := chain.Assess(s.t.Context(), source, target, s.options)
	if s.options.KeepsRecord && !node.HasFailedRead() {
		s.record.Status.Record = node.NextRecord(s.record.Status.Record)
	}
	return node
}

func (s *shop) is(state chain.State, says ...string) chain.Verdict {
	s.t.Helper()
	verdict := s.assess().Verdict
	require.Equal(s.t, state, verdict.State, verdict.Message)
	for _, part := range says {
		require.Contains(s.t, fmt.Sprint(verdict.Message, verdict.Caveats), part)
	}
	return verdict
}

// becomes waits out the settle time first.
func (s *shop) becomes(state chain.State, says ...string) chain.Verdict {
	s.t.Helper()
	s.assess()
	time.Sleep(time.Minute)
	return s.is(state, says...)
}

// startGuard makes the record, which each assessment then stores until stopGuard.
func (s *shop) startGuard() {
	s.t.Helper()
	s.record, s.options.KeepsRecord = &rolloutcheck.Check{}, true
	s.record.Status.Owner.UID = "Store-db"
	s.becomes(chain.Applied)
}

func (s *shop) stopGuard() { s.options.KeepsRecord = false }

func (s *shop) accept(generation int) {
	s.record.Annotations = map[string]string{rolloutcheck.AcceptedGeneration: strconv.Itoa(generation), rolloutcheck.AcceptedBy: "dev"}
}

// remove changes the spec without moving a time in managedFields. An operator that reports generations sees it at once.
func (s *shop) remove(spec string) {
	stored := s.parse(s.owner)
	generation := stored.Generation() + 1
	s.patchOwner(fmt.Sprintf("{metadata: {generation: %d}, spec: {%s}}", generation, spec))
	if stored.Get("status", "observedGeneration") != nil {
		s.patchOwner(fmt.Sprintf("status: {observedGeneration: %d}", generation))
	}
	if s.options.KeepsRecord {
		noted := rolloutcheck.Change{Generation: generation, Time: metav1.Now(), User: "dev"}
		s.record.Status.Changes = slices.Insert(s.record.Status.Changes, 0, noted)
	}
}

// change sets one field of the spec.
func (s *shop) change(key, value string) {
	s.remove(key + ": " + value)
	s.patchOwner(apistub.Changed(0), fmt.Sprintf("metadata: {generation: %d}", s.parse(s.owner).Generation()))
	if s.options.KeepsRecord {
		s.record.Status.Changes[0].Set = []string{"spec." + key}
	}
}

// editSet gives the StatefulSet a new generation without moving the operator's time, as a pure removal does.
func (s *shop) editSet(patches ...string) {
	s.patchSet(patches...)
	s.patchSet(fmt.Sprintf("{metadata: {generation: %[1]d}, status: {observedGeneration: %[1]d}}", s.parse(s.set).Generation()+1))
}

func (s *shop) writeSet(patches ...string) {
	s.editSet(append(patches, strings.Replace(apistub.OwnedBy("Store", "db"), apistub.AnHourAgo(), apistub.Ago(0), 1))...)
}

// editByHand gives kubectl-edit the fields of the pod's spec. The time is a member of its entry in managedFields, or "".
func (s *shop) editByHand(time, fields, patch string) {
	operator := fmt.Sprintf(`{manager: operator, time: %q, fieldsV1: {"f:metadata": {"f:ownerReferences": {'k:{"uid":"Store-db"}': {}}},
		"f:spec": {"f:replicas": {}, "f:template": {"f:spec": {"f:containers": {'k:{"name":"db"}': {".": {}, "f:name": {}}}}}}}}`, apistub.AnHourAgo())
	s.editSet(patch, fmt.Sprintf(`metadata: {managedFields: [%s, {manager: kubectl-edit, operation: Update, fieldsV1: {"f:spec": {"f:template": {"f:spec": {%s}}}}, %s}]}`, operator, fields, time))
}

// shopSource is a saved file that answers as a cluster would.
type shopSource struct {
	chain.Source
	*shop
}

func (s shopSource) answer(read string, err error) error {
	if !s.isFile && errors.Is(err, chain.ErrNotSaved) {
		err = nil
	}
	return cmp.Or(s.errs[read], err)
}

func (shopSource) Now() time.Time { return time.Now() }

func (s shopSource) Owner(ctx context.Context, of *config.OwnerRef) (owner.Owner, error) {
	assert.NotEmpty(s.t, of.Ref.Name, "a read of no owner")
	switch {
	case s.errs["owner "+of.Ref.Name] != nil:
		return owner.Owner{}, s.errs["owner "+of.Ref.Name]
	case of.Ref.Name != "db":
		return s.Source.Owner(ctx, of)
	case s.errs["owner"] != nil:
		return owner.Owner{}, s.errs["owner"]
	case s.isOwnerGone:
		return owner.Owner{Presence: cmp.Or(s.goneAs, owner.Missing)}, nil
	}
	return owner.Read(s.parse(s.owner), of.Profile), nil
}

func (s shopSource) Workloads(ctx context.Context, of *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, error) {
	workloads, err := s.Source.Workloads(ctx, of, kind)
	return workloads, cmp.Or(s.errs[kind.Name+" of "+of.Ref.Name], s.answer(kind.Name, err))
}

func (s shopSource) ControlledPods(ctx context.Context, of object.Ref) ([]*object.Object, error) {
	pods, err := s.Source.ControlledPods(ctx, of)
	return pods, s.answer("Pod", err)
}

func (s shopSource) Object(ctx context.Context, ref object.Ref) (*object.Object, error) {
	switch err := s.errs["whole "+ref.Kind]; {
	case errors.Is(err, chain.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case ref.Kind == "Node" && s.nodeReady != "":
		return s.parse(apistub.With("{apiVersion: v1, kind: Node, metadata: {name: node}}", "status: {conditions: [{type: Ready, status: '"+s.nodeReady+"'}]}")), nil
	case ref.Kind == "Store" && s.newer != "":
		return s.parse(s.newer), nil
	}
	return s.Source.Object(ctx, ref)
}

func (s shopSource) Generated(ctx context.Context, of *config.OwnerRef) ([]*config.OwnerRef, error) {
	generated, err := s.Source.Generated(ctx, of)
	return generated, cmp.Or(s.errs["generated"], err)
}

func (s shopSource) Events(_ context.Context, about object.Ref) ([]chain.Event, error) {
	return s.around.Events, s.errs["events of "+about.Kind]
}

// errEverywhere answers a read of all namespaces, which takes rights that few have.
var errEverywhere = errors.New("a read of all namespaces")

func (s shopSource) Record(_ context.Context, of object.Ref) (*rolloutcheck.Check, error) {
	switch {
	case of.Namespace == "":
		return nil, errEverywhere
	case s.errs["record"] != nil, of.Namespace != "shop":
		return nil, s.errs["record"]
	}
	return s.record, nil
}

func (s shopSource) Claims(context.Context, string, []string) ([]chain.Claim, error) {
	return s.around.Claims, s.errs["claims"]
}

func (s shopSource) Revisions(context.Context, *workload.Workload) ([]workload.Revision, error) {
	return s.around.Revisions, s.errs["revisions"]
}

func (s shopSource) IsAutoscaled(context.Context, object.Ref) (bool, error) {
	return s.around.Autoscaled, s.errs["autoscalers"]
}

func (s shopSource) Dependents(context.Context, object.Ref, string) ([]chain.Write, error) {
	return s.around.Dependents, s.errs["dependents"]
}

func (s shopSource) Deleted(_ context.Context, namespace string) ([]object.Ref, error) {
	if namespace == "" {
		return nil, errEverywhere
	}
	return s.around.Deleted, s.errs["deleted"]
}

func (s shopSource) Pods(ctx context.Context, w *workload.Workload) ([]workload.Pod, error) {
	pods, err := s.Source.Pods(ctx, w)
	return pods, cmp.Or(s.errs["pods"], err)
}

func (s shopSource) Config(ctx context.Context, ref object.Ref) ([]chain.DataWrite, error) {
	writes, err := s.Source.Config(ctx, ref)
	return writes, cmp.Or(s.errs[ref.Kind+" "+ref.Name], err)
}
