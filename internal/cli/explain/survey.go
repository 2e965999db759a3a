// Package explain is the commands explain and scan: it reads workloads and
// their surroundings, has them diagnosed, and prints the result. It writes nothing.
package explain

import (
	"context"
	"sync"
	"time"

	"github.com/stsguard/stsguard/internal/kube/once"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/cli/installation"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Survey is one command's reading of a cluster.
type Survey struct {
	*cluster.Reader
	// IsForOverview lets Explain leave out what the overview of several workloads does not print.
	IsForOverview bool

	query   cluster.Query
	found   installation.Found
	account func() (installation.Account, error)

	namespaces once.Each[string, *namespace]
	rights     once.Each[object.Ref, advice.GuardRights]
}

// Start finds the configuration to judge by.
func Start(ctx context.Context, to cluster.Connection, query cluster.Query, configPath string) (*Survey, error) {
	s := &Survey{Reader: cluster.NewReader(to, query.Namespace), query: query}
	var err error
	noteUnread := func(what string, err error) { _ = s.Missed(what, err) }
	s.found, err = installation.Read(ctx, s.Client, configPath, noteUnread)
	if err != nil {
		return nil, err
	}
	s.Catalog = s.found.Config.Catalog
	s.account = sync.OnceValues(func() (installation.Account, error) {
		return s.found.Installation.Account(ctx, s.Client)
	})
	return s, nil
}

// namespace is what the reports need of one.
type namespace struct {
	config.Namespace
	isLeftOut bool
}

func (s *Survey) summarise(read *corev1.Namespace) *namespace {
	isLeftOut := s.found.Installation != nil && !s.found.Installation.Selects(read.Labels)
	return &namespace{config.NamespaceOf(read.Labels, read.Annotations), isLeftOut}
}

// environment returns what surrounds the workloads of a namespace.
func (s *Survey) environment(ctx context.Context, name string) advice.Environment {
	in := s.namespaces.Get(name, func() *namespace {
		read, err := s.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if s.Missed("namespace "+name+", so its mode and override are unknown", err) != nil {
			return nil
		}
		return s.summarise(read)
	})
	around := advice.Environment{Now: time.Now(), Policy: s.found.Config.Settings, Installation: s.found.State}
	around.GuardRights = func(of object.Ref, exactly bool) advice.GuardRights { return s.guardRights(ctx, of, exactly) }
	if in != nil {
		around.Namespace, around.LeftOut = &in.Namespace, in.isLeftOut
	}
	return around
}

func (s *Survey) listNamespaces(ctx context.Context) ([]string, error) {
	var names []string
	err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return s.Client.CoreV1().Namespaces().List(ctx, options)
	}).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		read := item.(*corev1.Namespace)
		s.namespaces.Get(read.Name, func() *namespace { return s.summarise(read) })
		names = append(names, read.Name)
		return nil
	})
	return names, err
}

// guardRights asks once for a kind, unless it must be exact.
func (s *Survey) guardRights(ctx context.Context, of object.Ref, exactly bool) advice.GuardRights {
	of.UID = ""
	if !exactly {
		of.Namespace, of.Name = "", ""
	}
	return s.rights.Get(of, func() advice.GuardRights { return s.askGuardRights(ctx, of) })
}

// askGuardRights leaves them unknown for a user who may not ask.
func (s *Survey) askGuardRights(ctx context.Context, of object.Ref) advice.GuardRights {
	resource, served := s.ResourceOf(of)
	if s.found.Installation == nil || !served {
		return advice.GuardRights{}
	}
	misses := !config.JudgesOverridesOn(s.found.Installation.ValidatingWebhookConfiguration, resource)
	account, err := s.account()
	if err != nil {
		return advice.GuardRights{MissesOverrides: misses}
	}
	readsOwner, err := account.May(ctx, authorizationv1.ResourceAttributes{
		Verb: "get", Group: resource.Group, Resource: resource.Resource, Namespace: of.Namespace, Name: of.Name,
	})
	return advice.GuardRights{Known: err == nil, Owner: readsOwner, MissesOverrides: misses}
}
