package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
)

// recordsByName drops the checks that teams have declared.
func recordsByName(stored *object.Object) (*rolloutcheck.Check, string) {
	check, err := rolloutcheck.Read(stored)
	if err != nil || !check.IsRecord() {
		return nil, ""
	}
	check.ManagedFields, check.Status.Conditions = nil, nil // no command reads them
	return check, check.Namespace + "/" + check.Name
}

// HasRecords reports whether the cluster serves RolloutChecks.
func (r *Reader) HasRecords() (bool, error) {
	_, err := r.Mapper.RESTMapping(schema.GroupKind{Group: rolloutcheck.Group, Kind: rolloutcheck.Kind})
	if meta.IsNoMatchError(err) {
		return false, nil
	}
	return err == nil, err
}

// Record implements chain.Source.
func (r *Reader) Record(ctx context.Context, of object.Ref) (*rolloutcheck.Check, error) {
	if isServed, err := r.hasRecords(); !isServed {
		return nil, err
	}
	name := rolloutcheck.RecordName(of)
	found, err := r.records.selected(ctx, selection{namespace: of.Namespace, name: name}, of.Namespace+"/"+name)
	if len(found) == 0 {
		return nil, r.Missed("RolloutChecks, so an owner's earlier changes are unknown", err)
	}
	return found[0], nil
}

// RecordsOf returns the records of the owners with one kind and name, in the reader's scope.
func (r *Reader) RecordsOf(ctx context.Context, of object.Ref) ([]*rolloutcheck.Check, error) {
	listed := r.records.list(ctx, listedByName(object.Ref{Namespace: r.scope, Name: rolloutcheck.RecordName(of)}))
	return listed.in(""), listed.err
}

// Records returns all records in the reader's scope.
func (r *Reader) Records(ctx context.Context) ([]*rolloutcheck.Check, error) {
	listed := r.records.filed(ctx, r.records.allIn(r.scope))
	return listed.in(""), listed.err
}
