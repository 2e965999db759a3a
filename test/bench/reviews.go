package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

// Sidecar counts that give reviews of about 4, 40 and 400 KB.
const (
	smallSet  = 0
	nebulaSet = 7
	largeSet  = 85
)

// graphSet is shaped like the Nebula operator's sets: spec, last-applied
// annotation and managedFields take about a third each.
func graphSet(namespace, name string, owner metav1.OwnerReference, sidecars int) (*appsv1.StatefulSet, error) {
	limits := corev1.ResourceList{"cpu": resource.MustParse("1"), "memory": resource.MustParse("1Gi")}
	set := operator.StatefulSet(namespace, name, operator.Spec{Image: "example/db:1", Replicas: 3, Resources: corev1.ResourceRequirements{Limits: limits}})
	set.Labels["app.kubernetes.io/component"] = "storaged"
	set.OwnerReferences = []metav1.OwnerReference{owner}
	set.Spec.UpdateStrategy.RollingUpdate.Partition = new(int32(3))
	pod := &set.Spec.Template.Spec
	pod.Containers[0].Name = "storaged"
	if sidecars == 0 {
		pod.Containers[0].Env = nil
		return set, nil
	}
	for i := range sidecars {
		sidecar := corev1.Container{
			Name: fmt.Sprint("sidecar-", i), Image: "example/sidecar:1", Resources: corev1.ResourceRequirements{Limits: limits, Requests: limits},
			Command:      []string{"/bin/sh", "-c", strings.Repeat("echo \"${PEER}\"\n", 10)},
			Ports:        []corev1.ContainerPort{{Name: fmt.Sprint("http-", i), ContainerPort: int32(9000 + i)}},
			VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/var/lib/graph/data"}},
		}
		for j := range 4 {
			sidecar.Env = append(sidecar.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", j), Value: "a-value"})
		}
		pod.Containers = append(pod.Containers, sidecar)
	}
	pod.Volumes = []corev1.Volume{{Name: "data"}}
	return set, operator.Declare(set, "nebula-graph.io/last-applied-configuration")
}

// graphSpec is the spec of an owner of such sets.
func graphSpec() map[string]any {
	spec := map[string]any{}
	for _, component := range []string{"graphd", "metad", "storaged"} {
		amounts := map[string]any{"cpu": "1", "memory": "1Gi"}
		spec[component] = map[string]any{
			"replicas": int64(3), "image": "example/db", "version": "1", "resources": map[string]any{"limits": amounts, "requests": amounts},
			"config": map[string]any{"settings": strings.Repeat("flag = value\n", 50)},
		}
	}
	return spec
}

// reviews is a write that is denied, and the operator's own.
type reviews struct{ denial, operator []byte }

// reviewsOf builds reviews from what the API server itself computes, by dry
// runs in a namespace that is left out. The operator's write changes the
// template and its annotation under an unchanged managedFields time, which is
// the slowest way to be recognised.
func (b *bench) reviewsOf(name string, sidecars int) (r reviews, err error) {
	ctx := context.Background()
	set, err := graphSet(metav1.NamespaceSystem, name, b.owner, sidecars)
	if err != nil {
		return r, err
	}
	if _, err := b.operator.AppsV1().StatefulSets(set.Namespace).Create(ctx, set, metav1.CreateOptions{}); err != nil {
		return r, err
	}
	old, err := b.stored(name)
	if err != nil {
		return r, err
	}
	r.denial, err = b.handEdit(name, func(c *corev1.Container) { c.Resources.Limits["cpu"] = resource.MustParse("2") })
	if err == nil {
		r.operator, err = review(operatorUser, "", old, bytes.ReplaceAll(old, []byte("example/db:1"), []byte("example/db:2")))
	}
	return r, err
}

func (b *bench) stored(name string) ([]byte, error) {
	return b.Admin.AppsV1().RESTClient().Get().Namespace(metav1.NamespaceSystem).Resource("statefulsets").Name(name).
		SetHeader("Accept", "application/json").DoRaw(context.Background())
}

// handEdit returns the review of a developer's change to the database's container.
func (b *bench) handEdit(name string, change func(*corev1.Container)) ([]byte, error) {
	old, err := b.stored(name)
	if err != nil {
		return nil, err
	}
	var set appsv1.StatefulSet
	if err := json.Unmarshal(old, &set); err != nil {
		return nil, err
	}
	change(&set.Spec.Template.Spec.Containers[0])
	edited, err := b.Dev.Named("kubectl-set").AppsV1().RESTClient().Put().Namespace(metav1.NamespaceSystem).
		Resource("statefulsets").Name(name).Param("dryRun", "All").SetHeader("Accept", "application/json").
		Body(&set).DoRaw(context.Background())
	if err != nil {
		return nil, err
	}
	return review("dev@example.com", "kubectl-set", old, edited)
}

func review(user, manager string, old, updated []byte) ([]byte, error) {
	return reviewOfKind(workload.StatefulSet, user, manager, old, updated)
}

func reviewOfKind(kind *workload.Kind, user, manager string, old, updated []byte) ([]byte, error) {
	encoded, err := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: "bench", Operation: admissionv1.Update, Namespace: metav1.NamespaceSystem, Name: "db",
			Kind:     metav1.GroupVersionKind{Group: "apps", Version: "v1", Kind: kind.Name},
			Resource: metav1.GroupVersionResource{Group: "apps", Version: "v1", Resource: kind.Resource},
			UserInfo: authenticationv1.UserInfo{Username: user, Groups: []string{"system:authenticated"}},
			Object:   runtime.RawExtension{Raw: updated}, OldObject: runtime.RawExtension{Raw: old},
			Options: runtime.RawExtension{Object: &metav1.UpdateOptions{FieldManager: manager}},
		},
	})
	return bytes.ReplaceAll(encoded, []byte(metav1.NamespaceSystem), []byte(metav1.NamespaceDefault)), err
}

func (b *bench) recordedReviews() (r reviews, err error) {
	calls, err := harness.ReadRecording(b.recording)
	if err != nil {
		return r, err
	}
	for _, call := range calls {
		switch user := call.Request.UserInfo.Username; {
		case call.Phase != "validating" || call.Request.Operation != admissionv1.Update:
		case !object.IsServiceAccount(user) && r.denial == nil:
			r.denial = call.Review
		case object.IsServiceAccount(user) && r.denial != nil:
			r.operator = call.Review
			return r, errors.Join(b.Grant(user, ownerRights()), b.createRecordedOwner(&r))
		}
	}
	return r, errors.New("the recording has no hand edit followed by an update by the operator")
}

// createRecordedOwner spares each denial the live read that a missing owner costs.
func (b *bench) createRecordedOwner(r *reviews) error {
	metadata := field.NewNode(r.denial).Get("request", "oldObject", "metadata")
	for _, recorded := range metadata.Get("ownerReferences").Items {
		owner, err := b.CreateOwner(harness.KindOf(ownerKind), metadata.Get("namespace").Text(), recorded.Get("name").Text(), graphSpec())
		if err != nil {
			return err
		}
		r.denial = bytes.ReplaceAll(r.denial, []byte(recorded.Get("uid").Text()), []byte(owner.UID))
	}
	return nil
}
