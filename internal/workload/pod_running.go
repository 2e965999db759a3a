package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// RunningContainer is a container as its pod's status has it, which may lag behind the pod's spec.
type RunningContainer struct {
	// Container has the resources that are in force, and the image as the spec names it.
	Container
	// Digest is that of the image in its registry. It is "" for an image that was loaded onto the node.
	Digest string
}

// ConfigUse is a running container's use of a ConfigMap or a Secret.
type ConfigUse struct {
	Kind, Name string
	// Key is "" where it uses all of them.
	Key string
	// IsReadAtStart is true of env, envFrom and a mount with subPath. The kubelet keeps any other mount up to date.
	IsReadAtStart bool
	Started       time.Time
}

func (p *Pod) readRunning(pod *object.Object) {
	spec, status := pod.Get("spec"), pod.Get("status")
	kubeletLags := status.Get("observedGeneration").Int(pod.Generation()) < pod.Generation()
	resizeCondition := cmp.Or(condition(status, corev1.PodResizePending), condition(status, corev1.PodResizeInProgress))
	p.isResizing = kubeletLags || resizeCondition != nil || status.Get("resize") != nil
	for _, list := range []string{"container", "initContainer"} {
		for _, reported := range status.Get(list + "Statuses").Items {
			name := intern(reported.Get("name").Text())
			started, asked := reported.Get("state", "running", "startedAt"), spec.Get(list+"s").Named(name)
			if started == nil || asked == nil {
				continue
			}
			_, digest, _ := strings.Cut(reported.Get("imageID").Text(), "@")
			container := Container{Name: name, Image: intern(asked.Get("image").Text()), resources: resourcesOf(reported)}
			p.Running = append(p.Running, RunningContainer{container, intern(digest)})
			if awaitsRestart(pod, asked, reported) {
				p.AwaitsRestart = true
			}
			p.Configs = append(p.Configs, configsOf(asked, spec.Get("volumes"), object.TimeIn(started))...)
		}
	}
}

// awaitsRestart is true of a container whose image was changed in place, and that still runs the earlier one.
// The status alone cannot tell, because a runtime reports any of the tags that it knows for an image.
func awaitsRestart(pod *object.Object, asked, reported *field.Node) bool {
	wanted, running := image.Parse(asked.Get("image").Text()), image.Parse(reported.Get("image").Text())
	hasOtherTag := wanted.SameRepository(running) && wanted.Tag != "" && running.Tag != "" && wanted.Tag != running.Tag
	if !hasOtherTag || pod.Generation() == 1 {
		return false
	}
	setting := Setting{Type: Image, Container: asked.Get("name").Text()}
	written := pod.LastWrite(setting.Path()[len(field.NewPath("spec", "template")):], object.AnyManager)
	return written.After(object.TimeIn(reported.Get("state", "running", "startedAt")))
}

func configsOf(container, volumes *field.Node, started time.Time) []ConfigUse {
	var uses []ConfigUse
	add := func(configMap, secret *field.Node, key string, isReadAtStart bool) {
		use := ConfigUse{Kind: "ConfigMap", Key: intern(key), IsReadAtStart: isReadAtStart, Started: started}
		use.Name = intern(configMap.Get("name").Text())
		if secret != nil {
			use.Kind, use.Name = "Secret", intern(cmp.Or(secret.Get("name"), secret.Get("secretName")).Text())
		}
		if use.Name != "" {
			uses = append(uses, use)
		}
	}
	for _, from := range container.Get("envFrom").Items {
		add(from.Get("configMapRef"), from.Get("secretRef"), "", true)
	}
	for _, entry := range container.Get("env").Items {
		configMap, secret := entry.Get("valueFrom", "configMapKeyRef"), entry.Get("valueFrom", "secretKeyRef")
		add(configMap, secret, cmp.Or(configMap, secret).Get("key").Text(), true)
	}
	for _, mount := range container.Get("volumeMounts").Items {
		volume, subPath := volumes.Named(mount.Get("name").Text()), mount.Get("subPath").Text()
		sources := []*field.Node{volume}
		for _, projected := range volume.Get("projected", "sources").Items {
			sources = append(sources, projected)
		}
		for _, source := range sources {
			configMap, secret := source.Get("configMap"), source.Get("secret")
			add(configMap, secret, keyAt(cmp.Or(configMap, secret), subPath), subPath != "")
		}
	}
	return uses
}

// keyAt returns the key that a volume has at a path.
func keyAt(source *field.Node, path string) string {
	for _, item := range source.Get("items").Items {
		if item.Get("path").Text() == path {
			return item.Get("key").Text()
		}
	}
	return path
}

// ResizeLacking describes a limit or a request that both the template and the pod's spec ask for, and that the
// container does not have yet, or is "". A resize away from the template is an autoscaler's, and no part of a rollout.
func (p Pod) ResizeLacking(template []Container) string {
	for wanted, own := range p.counterparts(template) {
		i := slices.IndexFunc(p.Running, func(running RunningContainer) bool { return running.Name == own.Name })
		if i < 0 {
			continue
		}
		for asked := range wanted.Resources {
			inForce := p.Running[i].Quantity(asked.Name)
			isLacking := !field.SameAmount(inForce, asked.Quantity)
			if inForce == "" {
				isLacking = p.isResizing && isResizable(asked.Name)
			}
			if isLacking && field.SameAmount(own.Quantity(asked.Name), asked.Quantity) {
				const format = "still runs container %s with %s %s, and its resize to %s"
				return finding.Name(fmt.Sprintf(format, own.Name, asked.Name, cmp.Or(inForce, "unset"), asked.Quantity))
			}
		}
	}
	return ""
}

func isResizable(name string) bool {
	return strings.HasSuffix(name, ".cpu") || strings.HasSuffix(name, ".memory")
}

// MixedBuilds describes pods that run different digests of one image, or is "".
func MixedBuilds(pods []Pod) string {
	type build struct{ pod, digest string }
	first := map[string]build{}
	for _, pod := range pods {
		for _, running := range pod.Running {
			earlier, isKnown := first[running.Image]
			switch {
			case running.Digest == "", pod.Terminating, strings.Contains(running.Image, "@"):
			case !isKnown:
				first[running.Image] = build{pod.Name, running.Digest}
			case earlier.digest != running.Digest:
				return fmt.Sprintf("its pods run two builds of %s: %s has %s, and %s has %s", finding.Name(running.Image),
					finding.Name(earlier.pod), shortDigest(earlier.digest), finding.Name(pod.Name), shortDigest(running.Digest))
			}
		}
	}
	return ""
}

func shortDigest(digest string) string {
	return finding.Name(digest[:min(len(digest), len("sha256:")+12)])
}
