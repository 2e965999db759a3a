package owner

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	strictjson "sigs.k8s.io/json"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/workload"
)

var (
	// podFields leaves out keys that owners use for other things, such as the hostname of an Ingress.
	podFields = fieldsOf[corev1.PodSpec](
		"containers", "initContainers", "ephemeralContainers", "resources",
		"hostname", "subdomain", "nodeName", "priority", "restartPolicy", "os", "overhead",
	)
	// containerFields leaves out images, resources and env, which have rules of their own.
	containerFields = fieldsOf[corev1.Container]("name", "image", "resources", "env", "restartPolicy")

	// enums has the values that the API server takes. With any other value, the field means something else.
	enums = map[string][]string{
		"imagePullPolicy":          {"Always", "IfNotPresent", "Never"},
		"dnsPolicy":                {"ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"},
		"preemptionPolicy":         {"Never", "PreemptLowerPriority"},
		"terminationMessagePolicy": {"File", "FallbackToLogsOnError"},
	}
)

var isEnvName = regexp.MustCompile(`^[A-Za-z_][-.\w]{0,99}$`).MatchString

// fieldsOf returns the Go type of each JSON key of a struct.
func fieldsOf[T any](except ...string) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, member := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		key, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if !slices.Contains(except, key) {
			types[key] = member.Type
		}
	}
	return types
}

// podKey returns the key that a pod or a container has for one of the owner's.
func podKey(key string) string {
	if key == "podSecurityContext" || key == "containerSecurityContext" {
		return "securityContext"
	}
	return key
}

func podKeysIn(spec *Field) []string {
	keys := sets.New[string]()
	for _, f := range spec.find(ofType(envField, podField, containerField)) {
		if f.fieldType == envField {
			keys.Insert("env")
		} else {
			keys.Insert(podKey(f.step.Key))
		}
	}
	return sets.List(keys)
}

// readPodField reads a field that has the key and the type of a field of PodSpec or Container, or returns false.
func (f *Field) readPodField(value *field.Node) bool {
	key := podKey(f.step.Key)
	if allowed := enums[key]; allowed != nil && !slices.Contains(allowed, value.Text()) {
		return false
	}
	found, stored := podField, asStored(value, podFields[key])
	if stored == nil {
		found, stored = containerField, asStored(value, containerFields[key])
	}
	if stored == nil {
		return false
	}
	fingerprint, limits := workload.FingerprintOfAsked(stored, key), workload.LimitsOf(stored, key)
	if len(fingerprint) > 0 || limits != nil {
		f.fieldType, f.limits = found, limits
		f.fingerprint = append(workload.Fingerprint{}, fingerprint...) // never nil
		f.isNumberOrBool = !value.IsObject() && !value.IsArray() && !value.IsString()
	}
	return true
}

// asStored spells a value as the API server would, with 1Gi for 1024Mi. It is nil for a value of another type.
func asStored(value *field.Node, goType reflect.Type) *field.Node {
	if goType == nil {
		return nil
	}
	raw, _ := value.MarshalJSON() // it came from JSON
	decoded := reflect.New(goType).Interface()
	if unknown, err := strictjson.UnmarshalStrict(raw, decoded); err != nil || len(unknown) > 0 {
		return nil
	}
	stored, _ := json.Marshal(decoded) // Kubernetes' types always encode
	return field.NewNode(stored)
}

func (f *Field) readEnv(entries *field.Node) {
	for index, entry := range entries.Items {
		stored := asStored(entry, reflect.TypeFor[corev1.EnvVar]())
		if name := stored.Get("name").Text(); isEnvName(name) {
			child := &Field{step: Step{Index: index, By: "name", Name: name}, parent: f, fieldType: envField}
			child.fingerprint = workload.FingerprintOfEnv(stored)
			f.children = append(f.children, child)
		}
	}
}

// markContainers makes containers: [{name: agent}] ask that the pod has a container called agent.
func (f *Field) markContainers(list *field.Node) {
	key := f.step.Key
	hasPodsKey := key == "containers" || key == "initContainers"
	if hasPodsKey && asStored(list, reflect.TypeFor[[]corev1.Container]()) != nil {
		f.fieldType, f.fingerprint = podField, workload.FingerprintOfNames(list, key)
	}
}
