package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/once"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// Watched returns a source of one namespace that has the owners and the workloads from the watches, and nothing else.
func (f *Follower) Watched(namespace string) chain.Source {
	return &watchedSource{Source: chain.Known{Time: time.Now()}, follower: f, namespace: namespace}
}

// Live returns a source of one namespace that reads everything anew but the workloads. Those come from the
// watches, because listing them for each owner would grow with the square of their number.
func (f *Follower) Live(namespace string) chain.Source {
	reader := NewReader(Connection{Client: f.client, Catalog: f.catalog}, namespace)
	reader.hasRecords = func() (bool, error) { return true, nil }
	return &liveSource{watchedSource: watchedSource{Source: reader, follower: f, namespace: namespace, reader: reader}}
}

type watchedSource struct {
	chain.Source
	follower  *Follower
	namespace string
	owners    once.Each[struct{}, knownOwners]
	// reader is nil where no pods are read.
	reader *Reader
}

func (s *watchedSource) Owner(ctx context.Context, of *config.OwnerRef) (owner.Owner, error) {
	read, err := s.follower.watchedOrUnread(ctx, of)
	if err == nil && read.Presence == owner.Unread {
		err = chain.ErrWithheld
	}
	return read, err
}

func (s *watchedSource) Workloads(
	ctx context.Context, of *config.OwnerRef, kind *workload.Kind,
) ([]*workload.Workload, error) {
	read, _ := s.Owner(ctx, of) // its node says why it is unread
	return s.owned(of, read.Ref.UID, kind)
}

// owned needs the owner's uid, by which the watches file its workloads.
func (s *watchedSource) owned(of *config.OwnerRef, uid string, kind *workload.Kind) ([]*workload.Workload, error) {
	named := *of
	named.Ref.Namespace, named.Ref.UID = s.namespace, cmp.Or(of.Ref.UID, uid)
	var found []*workload.Workload
	for _, key := range named.Keys() {
		group, isCurrent := s.follower.mirrors[kind].ByIndex(byOwner, key)
		if !isCurrent {
			return nil, fmt.Errorf("the watch of %s is down", kind.Resource)
		}
		for _, one := range group {
			if one.Ref.Namespace == s.namespace {
				found = append(found, one.Workload)
			}
		}
	}
	return found, nil
}

type liveSource struct {
	watchedSource
	objects once.Each[object.Ref, rawObject]
}

type rawObject struct {
	raw []byte
	err error
}

func (s *liveSource) Owner(ctx context.Context, of *config.OwnerRef) (owner.Owner, error) {
	live, err := s.Object(ctx, of.Ref)
	switch {
	case errors.Is(err, errNotServed):
		return owner.Owner{Presence: owner.NoSuchKind}, nil
	case err != nil:
		return owner.Owner{}, err
	case live == nil:
		return owner.Owner{Presence: owner.Missing}, nil
	}
	return owner.Read(live, of.Profile), nil
}

func (s *liveSource) Workloads(
	ctx context.Context, of *config.OwnerRef, kind *workload.Kind,
) ([]*workload.Workload, error) {
	var uid string
	if live, _ := s.Object(ctx, of.Ref); live != nil {
		uid = live.Ref.UID
	}
	return s.owned(of, uid, kind)
}

func (s *liveSource) Object(ctx context.Context, ref object.Ref) (*object.Object, error) {
	if ref.Kind == "Node" && !ref.IsCustom() {
		return nil, chain.ErrWithheld
	}
	ref.UID, ref.Namespace = "", s.namespace
	found := s.objects.Get(ref, func() rawObject {
		raw, err := s.read(ctx, ref)
		return rawObject{raw, classified(err)}
	})
	if found.raw == nil || found.err != nil {
		return nil, found.err
	}
	return object.Parse(found.raw)
}

// read takes an object in the API version of the reference, unless that is not served.
func (s *liveSource) read(ctx context.Context, ref object.Ref) ([]byte, error) {
	resource, err := s.follower.resourceOf(ctx, ref, time.Time{})
	if err != nil {
		return nil, err
	}
	asked := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	if asked.Version != resource.Version {
		if exact, err := s.follower.findKind(ctx, asked); err == nil {
			resource = exact
		} else if !errors.Is(err, errNotServed) {
			return nil, err
		}
	}
	return s.follower.readWhole(ctx, resource, ref)
}

// Config never asks for a Secret, whatever rights the guard has been given.
func (s *liveSource) Config(ctx context.Context, ref object.Ref) ([]chain.DataWrite, error) {
	if ref.Kind == "Secret" {
		return nil, chain.ErrWithheld
	}
	return s.reader.Config(ctx, ref)
}

// Events are left out, as they hold free text. The record has the refused updates.
func (*liveSource) Events(context.Context, object.Ref) ([]chain.Event, error) { return nil, nil }
