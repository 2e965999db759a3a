package report

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/cli/installation"
)

// ReadPods takes in the logs of the guard's pods. A log that cannot be read is a warning, unless none can be read.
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
			r.lostLog = true
			failures = append(failures, fmt.Errorf("the log of pod %s: %w", pod.Name, err))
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
		// The heartbeat before the period shows that the guard ran at its start.
		options.SinceTime = &metav1.Time{Time: r.since.Add(-time.Hour)}
	}
	hasRestarted := func(status corev1.ContainerStatus) bool { return status.RestartCount > 0 }
	if slices.ContainsFunc(pod.Status.ContainerStatuses, hasRestarted) {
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
