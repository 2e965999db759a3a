package cluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// Revisions returns a set's ControllerRevisions.
// They change only with the template, so one list serves a generation.
func (l *Watches) Revisions(ctx context.Context, set *object.Object) ([]workload.Revision, error) {
	ref, selector := set.Ref, set.Selector()
	asked := question{lane: ref.Namespace, key: fmt.Sprint(ref.UID, set.Generation(), workload.StatusOf(set).UpdateRevision)}
	return l.revisions.get(ctx, asked, func(ctx context.Context) ([]workload.Revision, error) {
		list, err := l.client.AppsV1().ControllerRevisions(ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return nil, err
		}
		var revisions []workload.Revision
		for i := range list.Items {
			if stored, err := parse(&list.Items[i]); err == nil && stored.Controller().UID == ref.UID {
				revisions = append(revisions, workload.ReadRevision(stored))
			}
		}
		return revisions, nil
	})
}
