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
	query   cluster.Query
	found   installation.Found
	account func() (installation.Account, error)

	settings once.Each[string, advice.Environment]
	rights   once.Each[object.Ref, advice.GuardRights]
}

// Start finds the configuration to judge by.
func Start(ctx context.Context, to cluster.Connection, query cluster.Query, configPath string) (*Survey, error) {
	s := &Survey{Reader: cluster.NewReader(to, query.Namespace), query: query}
	var err error
	noteUnread := func(what string, err error) { _ = s.Missed(what, err) }
	s.found, err = installation.Look(ctx, s.Client, configPath, noteUnread)
	if err != nil {
		return nil, err
	}
	s.Catalog = s.found.Config.Catalog
	s.account = sync.OnceValues(func() (installation.Account, error) {
		return s.found.Installation.Account(ctx, s.Client)
	})
	return s, nil
}

func (s *Survey) setting(ctx context.Context, name string) advice.Environment {
	return s.settings.Get(name, func() advice.Environment {
		namespace, err := s.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			_ = s.Missed("namespace "+name+", so its mode and override are unknown", err)
			namespace = nil
		}
		return s.settingIn(ctx, namespace)
	})
}

// settingIn takes nil for a namespace that could not be read.
func (s *Survey) settingIn(ctx context.Context, namespace *corev1.Namespace) advice.Environment {
	setting := advice.Environment{Now: time.Now(), Policy: s.found.Config.Settings, Installation: s.found.State}
	setting.GuardRights = func(of object.Ref, exactly bool) advice.GuardRights { return s.guardRights(ctx, of, exactly) }
	if namespace != nil {
		setting.Namespace = new(config.NamespaceOf(namespace.Labels, namespace.Annotations))
		setting.LeftOut = s.found.Installation != nil && !s.found.Installation.Selects(namespace.Labels)
	}
	return setting
}

func (s *Survey) listNamespaces(ctx context.Context) ([]string, error) {
	var names []string
	err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return s.Client.CoreV1().Namespaces().List(ctx, options)
	}).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		namespace := item.(*corev1.Namespace)
		s.settings.Get(namespace.Name, func() advice.Environment { return s.settingIn(ctx, namespace) })
		names = append(names, namespace.Name)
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
