package harness

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

// BrokenImage is the image whose pods never get ready.
const BrokenImage = "broken:1"

// runKubelet marks pods ready, which is all that the StatefulSet controller needs of a node.
func (c *Cluster) runKubelet() {
	const ready = `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`
	start := func(item any) {
		if pod := item.(*corev1.Pod); pod.Status.Phase == corev1.PodPending && pod.Spec.Containers[0].Image != BrokenImage {
			// The next resync tries again.
			_, _ = c.Admin.CoreV1().Pods(pod.Namespace).Patch(c.ctx, pod.Name, types.MergePatchType, []byte(ready), metav1.PatchOptions{}, "status")
		}
	}
	factory := informers.NewSharedInformerFactory(c.Admin.Clientset, 2*time.Second)
	_, _ = factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: start, UpdateFunc: func(_, item any) { start(item) },
	})
	factory.Start(c.ctx.Done())
}
