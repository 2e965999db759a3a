package report

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/cli/installation"
)

// ReadPods takes in the logs of the guard's pods. A pod whose log cannot be read is told to warn, as long as another's can.
func (r *Reader) ReadPods(ctx context.Context, client kubernetes.Interface, warn func(string)) error {
	pods, err := installation.Pods(ctx, client)
	if err != nil {
		return err
	}
	if len(pods) == 0 {
		return errors.New("stsguard has no pod")
	}
	var failures []error
	for _, pod := range pods {
		if err := r.readPod(ctx, client.CoreV1().Pods(pod.Namespace), pod); err != nil {
			failures, r.lostLog = append(failures, fmt.Errorf("the log of pod %s: %w", pod.Name, err)), true
		}
	}
	if len(failures) == len(pods) {
		return failures[0]
	}
	for _, failure := range failures {
		warn("could not read " + failure.Error())
	}
	return nil
}

func (r *Reader) readPod(ctx context.Context, pods corev1client.PodInterface, pod corev1.Pod) error {
	options := corev1.PodLogOptions{Container: "stsguard"}
	if !r.since.IsZero() {
		options.SinceTime = &metav1.Time{Time: r.since.Add(-time.Hour)} // the heartbeat before shows that the guard ran by then
	}
	if slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.RestartCount > 0 }) {
		earlier := options
		earlier.Previous = true
		_ = r.readLog(ctx, pods.GetLogs(pod.Name, &earlier)) // where the kubelet has dropped it, that shows as a gap
	}
	return r.readLog(ctx, pods.GetLogs(pod.Name, &options))
}

func (r *Reader) readLog(ctx context.Context, request *rest.Request) error {
	log, err := request.Stream(ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	return r.Read(log)
}
