package harness

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Replica is one running stsguard serve.
type Replica struct {
	*Process
	// Address is where it serves the webhook.
	Address string
	// Root is where its volumes are mounted.
	Root            string
	metrics, health string
}

// Ready does what the readiness probe does.
func (r *Replica) Ready() error {
	_, err := get("http://" + r.health + "/readyz")
	return err
}

// Metrics returns the /metrics page, or "" if it cannot be had.
func (r *Replica) Metrics() string {
	page, _ := get("http://" + r.metrics + "/metrics")
	return page
}

// Metric sums the samples whose line has all the given parts.
func (r *Replica) Metric(name string, parts ...string) float64 {
	var sum float64
	for line := range strings.Lines(r.Metrics()) {
		if strings.HasPrefix(line, name) && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			sum += value
		}
	}
	return sum
}

func get(url string) (string, error) {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// mount writes a pod's ConfigMap or Secret volume into a directory.
func (c *Cluster) mount(pod corev1.PodSpec, name, dir string) error {
	volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == name })]
	files := map[string][]byte{}
	if volume.Secret != nil {
		secret, err := c.Admin.CoreV1().Secrets(ReleaseNamespace).Get(c.ctx, volume.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		files = secret.Data
	} else {
		configMap, err := c.Admin.CoreV1().ConfigMaps(ReleaseNamespace).Get(c.ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for key, content := range configMap.Data {
			files[key] = []byte(content)
		}
	}
	return WriteFiles(dir, files)
}

// WriteFiles writes files below a directory.
func WriteFiles(dir string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
