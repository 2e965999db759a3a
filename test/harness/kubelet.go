package harness

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

// Images whose pods never get ready.
const (
	BrokenImage   = "broken:1"
	CrashingImage = "crashing:1"
)

// SlowRepository has the images whose pods take slowStart to get ready.
const (
	SlowRepository = "example/slow"
	slowStart      = 6 * time.Second
)

// runKubelet writes the status that a node would, which is all that the
// StatefulSet controller needs of one. It leaves the real scheduler's pods alone.
func (c *Cluster) runKubelet() {
	const container = `{"status":{"containerStatuses":[{"name":"db","image":%q,"imageID":"","ready":false,"restartCount":0,%s}]}}`
	statuses := map[string]string{
		BrokenImage:   fmt.Sprintf(container, BrokenImage, `"state":{"waiting":{"reason":"ImagePullBackOff"}}`),
		CrashingImage: fmt.Sprintf(container, CrashingImage, `"state":{"waiting":{"reason":"CrashLoopBackOff"}},"lastState":{"terminated":{"exitCode":137,"reason":"OOMKilled"}}`),
	}
	start := func(item any) {
		pod := item.(*corev1.Pod)
		if strings.HasPrefix(pod.Spec.Containers[0].Image, SlowRepository) && time.Since(pod.CreationTimestamp.Time) < slowStart {
			return
		}
		if pod.Status.Phase == corev1.PodPending && pod.Status.ContainerStatuses == nil && pod.Spec.SchedulerName != RealScheduler {
			status := cmp.Or(statuses[pod.Spec.Containers[0].Image], Readiness(true))
			// The UID keeps a late patch from a successor of the same name, and the next resync tries again.
			status = fmt.Sprintf(`{"metadata":{"uid":%q},%s`, pod.UID, status[1:])
			_, _ = c.Admin.CoreV1().Pods(pod.Namespace).Patch(c.ctx, pod.Name, types.MergePatchType, []byte(status), metav1.PatchOptions{}, "status")
		}
	}
	factory := informers.NewSharedInformerFactory(c.Admin.Clientset, 2*time.Second)
	_, _ = factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: start, UpdateFunc: func(_, item any) { start(item) },
	})
	factory.Start(c.ctx.Done())
}

// Readiness is the patch of a pod's status that makes it ready or not.
func Readiness(ready bool) string {
	status := map[bool]string{true: "True", false: "False"}[ready]
	return `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"` + status + `","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`
}

// RealScheduler is the schedulerName of the pods that kube-scheduler gets.
const RealScheduler = "real"

// StartScheduler runs kube-scheduler, with one node that has room for nothing.
func (c *Cluster) StartScheduler() error {
	settings := fmt.Sprintf(`{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, leaderElection: {leaderElect: false},
		clientConnection: {kubeconfig: %q}, profiles: [{schedulerName: %s}]}`, c.Admin.Kubeconfig, RealScheduler)
	if err := os.WriteFile(c.path("scheduler.yaml"), []byte("---\n"+strings.ReplaceAll(settings, "\t", " ")), 0o600); err != nil {
		return err
	}
	if _, err := c.Admin.CoreV1().Nodes().Create(c.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "full"}}, metav1.CreateOptions{}); err != nil {
		return err
	}
	_, err := c.start("kube-scheduler", "--config="+c.path("scheduler.yaml"), "--secure-port=0")
	return err
}
