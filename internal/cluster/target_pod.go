package cluster

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// IsPod reports whether the kind in an argument is that of a pod.
func IsPod(kind string) bool {
	return slices.Contains([]string{"po", "pod", "pods"}, strings.ToLower(kind))
}

// TargetOfPod returns the argument that names the workload or the custom resource above a pod.
func TargetOfPod(pod *object.Object) (string, error) {
	return targetOf(controlledOf(pod).controller, pod.Ref.Name)
}

func targetOf(controller object.Ref, pod string) (string, error) {
	if of, hasOne := workload.OfPod(object.Ref{Name: pod}, controller); hasOne {
		return of.Kind + "/" + of.Name, nil
	}
	if !controller.IsCustom() {
		const format = "the pod %s belongs to no StatefulSet, Deployment, DaemonSet or custom resource"
		return "", fmt.Errorf(format, finding.Name(pod))
	}
	return controller.GroupKind().String() + "/" + controller.Name, nil
}

// ReadTarget turns the argument pod/db-0 into that of the pod's workload, and leaves any other as it is.
// It takes a pod that is gone for a StatefulSet's, as an alert may name one that is just being replaced.
func ReadTarget(ctx context.Context, client kubernetes.Interface, namespace, arg string) (string, error) {
	_, kind, name := Split(arg)
	if !IsPod(kind) {
		return arg, nil
	}
	var controller object.Ref
	err := visitOne(ctx, get(client, podsResource, namespace).Name(name), func(pod *object.Object) error {
		controller = controlledOf(pod).controller
		return nil
	})
	_, notOrdinal := strconv.Atoi(name[strings.LastIndex(name, "-")+1:])
	switch {
	case apierrors.IsNotFound(err) && notOrdinal == nil && strings.Contains(name, "-"):
		controller = workload.StatefulSet.Ref(object.Ref{})
	case err != nil:
		return "", err
	}
	return targetOf(controller, name)
}
