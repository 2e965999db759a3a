package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/test/harness"
)

const neighbourPods = 10_000

// barePods has wait find an owner's three pods among those of many Deployments.
func (b *bench) barePods() error {
	const namespace = "crowded"
	if err := b.Namespace(namespace, nil); err != nil {
		return err
	}
	owner, err := b.CreateOwner(harness.KindOf(pooledKind), namespace, "db", map[string]any{"instances": int64(3), "image": "example/db:1"})
	if err != nil {
		return err
	}
	create := func(name string, controller metav1.OwnerReference, labels map[string]string, scheduler string) error {
		container := corev1.Container{Name: "db", Image: "example/db:1"}
		for i := range 20 {
			container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: "some value"})
		}
		_, err := b.Admin.CoreV1().Pods(namespace).Create(context.Background(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels, OwnerReferences: []metav1.OwnerReference{controller}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{container}, SchedulerName: scheduler},
		}, metav1.CreateOptions{})
		return err
	}
	replicaSet := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web-a", UID: "web-a", Controller: new(true)}
	err = errors.Join(
		forEach(3, func(i int) error { return create(fmt.Sprint("db-", i), owner, nil, "") }),
		forEach(neighbourPods, func(i int) error {
			return create(fmt.Sprint("web-a-", i), replicaSet, map[string]string{"pod-template-hash": "a"}, harness.RealScheduler)
		}),
	)
	if err != nil {
		return err
	}
	time.Sleep(5 * time.Second) // for the API server's cache
	cost, _, err := b.runMeasured("wait", "pooled/db", "-n", namespace, "--timeout=0s", "--settle=0s")
	fmt.Printf("\n`wait` on an owner of 3 pods among %d: %.1f s, %.1f s of CPU, %.0f MiB\n", neighbourPods, cost.took.Seconds(), cost.cpu.Seconds(), cost.peak)
	return err
}
