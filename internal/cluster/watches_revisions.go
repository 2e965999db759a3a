package cluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// Revisions returns a set's ControllerRevisions.
// They change only with the template, so one list serves a generation.
func (l *Watches) Revisions(ctx context.Context, w *workload.Workload) ([]workload.Revision, error) {
	if !w.Kind.HasRevisions {
		return nil, nil
	}
	ref, selector := w.Ref, w.Selector
	asked := question{lane: ref.Namespace, key: fmt.Sprint(ref.UID, w.Status.Generation, w.Status.UpdateRevision)}
	return l.revisions.get(ctx, asked, func(ctx context.Context) ([]workload.Revision, error) {
		var revisions []workload.Revision
		list := func() *rest.Request {
			return asJSON(l.client.AppsV1().RESTClient().Get().Namespace(ref.Namespace).Resource("controllerrevisions"))
		}
		err := eachItem(ctx, list, metav1.ListOptions{LabelSelector: selector}, func(stored *object.Object) error {
			if stored.Controller().UID == ref.UID {
				revisions = append(revisions, workload.ReadRevision(stored))
			}
			return nil
		})
		return revisions, err
	})
}
