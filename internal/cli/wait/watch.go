package wait

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwait "k8s.io/apimachinery/pkg/util/wait"
)

const rewatchAfter = time.Second

// watch signals whenever an owner, a workload or one of a set's pods may have changed. What did
// change is then read anew, so a broken watch can delay an answer but not falsify it.
func (w *Waiter) watch(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{}, 1)
	watched := map[string]bool{}
	start := func(kind schema.GroupKind, namespace, selector string) {
		key := namespace + "/" + kind.String()
		if watched[key] {
			return
		}
		watched[key] = true
		if mapping, err := w.Mapper.RESTMapping(kind); err == nil {
			go w.follow(ctx, mapping.Resource, namespace, selector, changed)
		}
	}
	for _, target := range w.Targets {
		start(target.GroupKind(), target.Namespace, "")
		start(schema.GroupKind{Group: "apps", Kind: "StatefulSet"}, target.Namespace, "")
		start(schema.GroupKind{Kind: "Pod"}, target.Namespace, appsv1.StatefulSetPodNameLabel)
		if isOwner(target.Ref) {
			start(schema.GroupKind{Group: "apps", Kind: "DaemonSet"}, target.Namespace, "")
			start(schema.GroupKind{Group: "apps", Kind: "Deployment"}, target.Namespace, "")
		}
	}
	return changed
}

func (w *Waiter) follow(ctx context.Context, resource schema.GroupVersionResource, namespace, selector string, changed chan<- struct{}) {
	apiwait.UntilWithContext(ctx, func(ctx context.Context) {
		events, err := w.Metadata.Resource(resource).Namespace(namespace).Watch(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return
		}
		defer events.Stop()
		for range events.ResultChan() {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}, rewatchAfter)
}
