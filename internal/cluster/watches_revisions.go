package cluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// Revisions returns a workload's earlier templates and its present one.
// They change only with the template, so one list serves a generation.
func (l *Watches) Revisions(ctx context.Context, w *workload.Workload) ([]workload.Revision, error) {
	ref, selector := w.Ref, w.Selector
	asked := question{lane: ref.Namespace, key: fmt.Sprintln(ref.UID, w.Status.Generation, w.Template)}
	return l.revisions.get(ctx, asked, func(ctx context.Context) ([]workload.Revision, error) {
		var revisions []workload.Revision
		list := func() *rest.Request { return get(l.client, appsResource(w.Kind.Revisions.Resource), ref.Namespace) }
		err := eachItem(ctx, list, metav1.ListOptions{LabelSelector: selector}, func(stored *object.Object) error {
			if stored.Controller().UID == ref.UID {
				revisions = append(revisions, w.Kind.Revisions.Read(stored))
			}
			return nil
		})
		return revisions, err
	})
}
