package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// review is one request while it is judged.
type review struct {
	ctx     context.Context
	request *Request
	// A delete has no updated object, and a create has an empty old one.
	old, updated *object.Object
	now          time.Time

	config  *config.Config
	records Records
	lookups lookups
}

// judge applies a rule that may deny. A denial must not rest on a watch that lags
// or on a cached answer, so it stands only if it holds for fresh reads too.
func (r *review) judge(rule func() (Verdict, error)) (Verdict, error) {
	verdict, err := rule()
	if err == nil && verdict.Denial != "" && r.lookups.refresh(r.now) {
		verdict, err = rule()
	}
	if err != nil {
		return Verdict{}, err
	}
	return verdict, nil
}

// policy is the mode that applies to a request, and the namespace that the mode was read from.
type policy struct {
	mode      config.Mode
	namespace config.Namespace
}

// readPolicy takes a nil owner for a workload that has none. With an error, the mode is off.
func (r *review) readPolicy(of *config.OwnerRef) (policy, error) {
	namespace, err := r.lookups.namespace(cmp.Or(r.updated, r.old).Ref.Namespace)
	if err != nil {
		return policy{mode: config.Off}, fmt.Errorf("reading the namespace: %w", err)
	}
	mode, _ := r.config.ModeFor(namespace, of)
	return policy{mode: mode, namespace: namespace}, nil
}

// unlessOff applies a rule under the request's policy, or admits the request silently in mode off.
func (r *review) unlessOff(of *config.OwnerRef, rule func(policy) (Verdict, error)) (Verdict, error) {
	p, err := r.readPolicy(of)
	if !p.mode.Speaks() {
		return Verdict{}, err
	}
	verdict, err := rule(p)
	if err != nil {
		return Verdict{}, err
	}
	return verdict.withMode(p), nil
}

// write compares the two objects. It leaves out the annotation that the workload's controller
// keeps, or the controller's field manager would pass for the writer's.
func (r *review) write() *object.Write {
	write := object.NewWrite(r.request.Sender, r.old, r.updated)
	if kind := r.request.kind(); kind != nil && kind.ControllersAnnotation != "" {
		write.Changes = slices.DeleteFunc(write.Changes, func(change field.Change) bool {
			return change.Path.IsAnnotation(kind.ControllersAnnotation)
		})
	}
	return write
}

func (r *review) username() string { return r.request.User.Username }

// title names the workload, as in "StatefulSet db".
func (r *review) title() string { return r.request.kind().Name + " " + finding.Name(r.old.Ref.Name) }

// open parses the metadata of the request's objects. The rest is parsed as the rules ask for it.
func (r *review) open() (err error) {
	stored := r.request.OldObject
	if r.request.Operation == admissionv1.Create {
		stored = field.NewNode([]byte(`{"metadata":{}}`))
	}
	r.old, err = object.From(stored)
	if err != nil {
		return fmt.Errorf("oldObject: %w", err)
	}
	if r.request.Operation != admissionv1.Delete {
		r.updated, err = object.From(r.request.Object)
		if err != nil {
			return fmt.Errorf("object: %w", err)
		}
	}
	if r.request.isWorkload() {
		r.old.Ref = r.request.kind().Ref(r.old.Ref)
	}
	// The API server stores no such reference. A forged review could use one to learn about any owner by name.
	if slices.ContainsFunc(r.old.References(), func(reference object.Reference) bool { return reference.UID == "" }) {
		return errors.New("an ownerReference has no uid")
	}
	if r.username() == "" {
		return errors.New("the request names no user")
	}
	return nil
}

// parseError returns the first problem that the rules met while they read the objects.
func (r *review) parseError() error {
	for _, read := range []*object.Object{r.old, r.updated, r.lookups.knownScaled.value} {
		if read != nil && read.Err() != nil {
			return read.Err()
		}
	}
	return nil
}
