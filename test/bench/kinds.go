package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/harness"
)

const (
	manyDeployments  = 20_000
	ownedDeployments = 2_000
)

// kinds compares the reviews of each kind of workload, made from one pod template, for an owner that has no profile.
func (b *bench) kinds() error {
	url := "https://" + b.guard.Address + "/validate"
	denial := &contestant{name: "denial", pid: b.guard.PID(), url: url}
	operatorsWrite := &contestant{name: "operator's write", pid: b.guard.PID(), url: url, operator: true, allows: true}
	fmt.Printf("\nCPU per review of each kind\n\n| Kind | Review | Denial | Operator's write |\n|---|---|---|---|\n")
	if err := b.Grant(operatorUser, harness.Rule("example.com", "pooleds,pooleds/status", "update")); err != nil {
		return err
	}
	for i, kind := range workload.Kinds {
		made, err := b.reviewsOfKind(kind)
		if err != nil {
			return err
		}
		if err := b.compete([]*contestant{denial, operatorsWrite}, made); err != nil {
			return err
		}
		fmt.Printf("| %s | %d KB | %d µs | %d µs |\n", kind.Name, len(made.denial)/1000, denial.costs[i].Microseconds(), operatorsWrite.costs[i].Microseconds())
	}
	return nil
}

func (b *bench) reviewsOfKind(kind *workload.Kind) (r reviews, err error) {
	owner, err := b.CreateOwner(harness.KindOf(pooledKind), metav1.NamespaceDefault, kind.Singular(), graphSpec())
	if err != nil {
		return r, err
	}
	set, err := graphSet(metav1.NamespaceSystem, "kinds", owner, nebulaSet)
	if err != nil {
		return r, err
	}
	old, err := b.createAs(kind, set)
	if err != nil {
		return r, err
	}
	const patch = `{"spec":{"template":{"spec":{"containers":[{"name":"storaged","resources":{"limits":{"cpu":"2"}}}]}}}}`
	edited, err := b.Admin.Named("kubectl-set").AppsV1().RESTClient().Patch(types.StrategicMergePatchType).
		Namespace(set.Namespace).Resource(kind.Resource).Name(set.Name).Param("dryRun", "All").
		SetHeader("Accept", "application/json").Body([]byte(patch)).DoRaw(context.Background())
	if err != nil {
		return r, err
	}
	r.denial, err = reviewOfKind(kind, "dev@example.com", "kubectl-set", old, edited)
	if err != nil {
		return r, err
	}
	r.operator, err = reviewOfKind(kind, operatorUser, "", old, bytes.ReplaceAll(old, []byte("example/db:1"), []byte("example/db:2")))
	if err != nil {
		return r, err
	}
	return b.aboutStored(kind, r)
}

// aboutStored stores the reviews' workload where the guard watches it, as is true of any real review.
func (b *bench) aboutStored(kind *workload.Kind, r reviews) (reviews, error) {
	old := field.NewNode(r.denial).Get("request", "oldObject")
	version, uid := old.Get("metadata", "resourceVersion").Raw(), old.Get("metadata", "uid").Raw()
	const versionKey = `"resourceVersion":`
	body := bytes.Replace(old.Raw(), append([]byte(versionKey), version...), []byte(versionKey+`""`), 1)
	created, err := b.Admin.Named("controller-manager").AppsV1().RESTClient().Post().Namespace(metav1.NamespaceDefault).Resource(kind.Resource).
		SetHeader("Accept", "application/json").SetHeader("Content-Type", "application/json").Body(body).DoRaw(context.Background())
	if err != nil {
		return r, err
	}
	stored := field.NewNode(created).Get("metadata")
	identity := strings.NewReplacer(versionKey+string(version), versionKey+string(stored.Get("resourceVersion").Raw()), string(uid), string(stored.Get("uid").Raw()))
	return reviews{[]byte(identity.Replace(string(r.denial))), []byte(identity.Replace(string(r.operator)))}, nil
}

// createAs stores a workload with a set's metadata and template, and returns it as JSON.
func (b *bench) createAs(kind *workload.Kind, set *appsv1.StatefulSet) ([]byte, error) {
	spec := map[string]any{"selector": set.Spec.Selector, "template": set.Spec.Template}
	declared, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	for key := range set.Annotations {
		set.Annotations[key] = string(declared)
	}
	body, err := json.Marshal(map[string]any{"apiVersion": "apps/v1", "kind": kind.Name, "metadata": set.ObjectMeta, "spec": spec})
	if err != nil {
		return nil, err
	}
	return b.Admin.Named("controller-manager").AppsV1().RESTClient().Post().Namespace(set.Namespace).Resource(kind.Resource).
		SetHeader("Accept", "application/json").SetHeader("Content-Type", "application/json").Body(body).DoRaw(context.Background())
}

// deployments adds to the sets of scale. Those that no operator owns have one container.
func (b *bench) deployments() error {
	if b.owners == nil {
		return errors.New("it needs the part scale before it")
	}
	var group errgroup.Group
	group.SetLimit(4)
	for i := range manyDeployments {
		group.Go(func() error {
			isOwned, sidecars := i < ownedDeployments, smallSet
			if isOwned {
				sidecars = nebulaSet
			}
			set, err := graphSet(metav1.NamespaceDefault, fmt.Sprint("web-", i), b.owners[i%manyOwners], sidecars)
			if err != nil {
				return err
			}
			if !isOwned {
				set.OwnerReferences = nil
			}
			_, err = b.createAs(workload.Deployment, set)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := b.restartGuard(); err != nil {
		return err
	}
	if err := wait.PollUntilContextTimeout(context.Background(), time.Second, listPatience, false, func(context.Context) (bool, error) {
		return b.hasListed("statefulsets") && b.hasListed("deployments"), nil
	}); err != nil {
		return err
	}
	time.Sleep(soakStep) // for the monitor to assess them all
	fmt.Printf("\nWith %d sets and %d Deployments, memory peaks at %.0f MiB.\n", manySets, manyDeployments, memory(b.guard.PID(), "VmHWM"))
	return nil
}

// discovery times the chart's lookup of the owner kinds, among the sets of scale.
func (b *bench) discovery() error {
	start := time.Now()
	rendered := b.Admin.Shell("helm template stsguard deploy/chart -n " + harness.ReleaseNamespace + " --dry-run=server --set rbac.readOwners=false")
	if err := rendered.Err(); err != nil || !strings.Contains(rendered.Stdout, "nebulaclusters") {
		return errors.Join(err, errors.New("the chart did not find the owners' kind"))
	}
	fmt.Printf("\nThe chart finds the owner kinds in %.1f s.\n", time.Since(start).Seconds())
	return nil
}
