package harness

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/stsguard/stsguard/test/operator"
)

// DB is the example operator's kind.
func DB() Kind { return Kind{GroupKind: operator.Kind().GroupKind()} }

// StartOperator runs the example operator under its own ServiceAccount, and returns that identity.
func (c *Cluster) StartOperator() (*Client, error) {
	account, err := c.ServiceAccount("operators", operator.Name, Rule(DB().Group, "dbs,dbs/status,dbs/finalizers", "get,list,watch,update,patch"))
	if err != nil {
		return nil, err
	}
	account = account.Named(operator.Name)
	_, err = c.RunManager(account.Config, "", operator.AddTo)
	return account, err
}

// RunManager runs controller-runtime controllers, in one namespace or in all, until stop is called.
func (c *Cluster) RunManager(config *rest.Config, namespace string, add func(manager.Manager) error) (stop func(), err error) {
	ctrllog.SetLogger(logr.Discard())
	options := manager.Options{
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: ctrlconfig.Controller{SkipNameValidation: new(true)},
	}
	if namespace != "" {
		options.Cache.DefaultNamespaces = map[string]ctrlcache.Config{namespace: {}}
	}
	controllers, err := manager.New(config, options)
	if err == nil {
		err = add(controllers)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(c.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = controllers.Start(ctx) // whoever waits on the controllers' work reports a failure
	}()
	return func() { cancel(); <-done }, nil
}

// HotfixCommand returns a helm command that changes the image of the set db.
func (c *Cluster) HotfixCommand() string {
	return strings.TrimSpace("helm install hotfix test/demo/hotfix --take-ownership " + c.ForceConflicts())
}

// ForceConflicts returns the flag with which Helm 4 takes a field from another manager. Helm 3 needs none.
func (c *Cluster) ForceConflicts() string {
	if strings.HasPrefix(c.Admin.Shell("helm version --short").Stdout, "v3") {
		return ""
	}
	return "--force-conflicts"
}

// WaitSettled waits until the controller has seen a set's spec, all its pods
// are ready, and the given number of them are on the newest revision.
func (c *Cluster) WaitSettled(namespace, name string, updated int32) error {
	return Eventually(func() error {
		set, err := c.Admin.AppsV1().StatefulSets(namespace).Get(c.ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if status := set.Status; status.ObservedGeneration != set.Generation || status.ReadyReplicas != *set.Spec.Replicas ||
			status.Replicas != *set.Spec.Replicas || status.UpdatedReplicas != updated || operator.IsRolling(set) {
			return fmt.Errorf("%s/%s has not settled with %d updated: %+v", namespace, name, updated, status)
		}
		return nil
	})
}
