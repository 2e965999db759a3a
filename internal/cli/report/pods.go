package report

import (
	"context"
	"errors"
	"fmt"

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
	options := &corev1.PodLogOptions{Container: "stsguard"}
	if !r.since.IsZero() {
		options.SinceTime = &metav1.Time{Time: r.since}
	}
	var failures []error
	for _, pod := range pods {
		if err := r.readPod(ctx, client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options)); err != nil {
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

func (r *Reader) readPod(ctx context.Context, request *rest.Request) error {
	log, err := request.Stream(ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	return r.Read(log)
}
