package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
)

const (
	editedCount     = 40
	editedRevisions = 10
	// hugeSet is the number of sidecars that gives a set of about 400 KB.
	hugeSet = 2 * largeSet
)

// editedSets has the monitor judge large hand-edited sets against their revisions.
func (b *bench) editedSets() error {
	if err := b.Namespace("edited", map[string]string{config.ModeLabel: string(config.Warn)}); err != nil {
		return err
	}
	owner, err := b.CreateOwner(harness.KindOf(ownerKind), "edited", "db", graphSpec())
	if err != nil {
		return err
	}
	for i := range editedCount {
		if err := b.createEdited(fmt.Sprint("db-", i), owner); err != nil {
			return err
		}
	}
	if err := b.restartGuard(); err != nil {
		return err
	}
	counted := fmt.Sprintf(`stsguard_hand_edited_sets{owner_kind="NebulaCluster",set_namespace="edited"} %d`, editedCount)
	if err := harness.Eventually(func() error {
		if !strings.Contains(b.guard.Metrics(), counted) {
			return errors.New("the monitor has not counted every edit")
		}
		return nil
	}); err != nil {
		return err
	}
	fmt.Printf("\nThe monitor with %d edited sets of 400 KB and %d revisions each peaks at %.0f MiB.\n", editedCount, editedRevisions, memory(b.guard.PID(), "VmHWM"))
	return nil
}

// createEdited stands in for the controller too, which does not run.
func (b *bench) createEdited(name string, owner metav1.OwnerReference) error {
	ctx := context.Background()
	set, err := graphSet("edited", name, owner, hugeSet)
	if err != nil {
		return err
	}
	if set, err = b.operator.AppsV1().StatefulSets("edited").Create(ctx, set, metav1.CreateOptions{}); err != nil {
		return err
	}
	template, _ := json.Marshal(map[string]any{"spec": map[string]any{"template": set.Spec.Template}}) // Kubernetes' types always encode
	for number := range int64(editedRevisions) {
		revision := &appsv1.ControllerRevision{Revision: number + 1, Data: runtime.RawExtension{Raw: template}, ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint(name, "-", number), Labels: set.Spec.Selector.MatchLabels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))},
		}}
		if _, err := b.Admin.AppsV1().ControllerRevisions("edited").Create(ctx, revision, metav1.CreateOptions{}); err != nil {
			return err
		}
	}

	set.Spec.Template.Spec.Containers[0].Image = "example/db:hotfix"
	set.Spec.Template.Spec.Containers[0].Command = []string{"sleep"}
	if set, err = b.Admin.Named("kubectl-edit").AppsV1().StatefulSets("edited").Update(ctx, set, metav1.UpdateOptions{}); err != nil {
		return err
	}
	set.Status.ObservedGeneration, set.Status.UpdateRevision = set.Generation, "edited"
	_, err = b.Admin.AppsV1().StatefulSets("edited").UpdateStatus(ctx, set, metav1.UpdateOptions{})
	return err
}
