package owner

import (
	"bytes"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
)

const (
	maxDepth = 12
	// maxKept bounds what is kept of any one list or object, and so of an owner. A larger one is left out.
	maxKept = 32 << 10
)

// settingsOf copies the settings of a spec, and the objects and lists that lead to them.
func settingsOf(spec *field.Node, operator *config.Profile) []byte {
	p := pruner{profiled: map[string]*Kind{}, shapes: map[string]bool{"limits": true, "requests": true}}
	for _, c := range operator.Components {
		p.expect(Count, c.Replicas, c.ReplicasFallback)
		p.expect(Image, c.Image)
		p.expect(version, c.ImageTag, c.ImageTagFallback, c.ImageVersion, c.ImageUnsets)
		p.expect(nil, c.Resources, c.Containers, c.Env)
	}
	kept := p.keep("", "spec", spec, 0)
	if kept == nil {
		return nil
	}
	return fmt.Appendf(nil, `{"spec":%s}`, kept)
}

type pruner struct {
	// profiled is the kind of each key that a profile names.
	profiled map[string]*Kind
	// shapes is the keys that stay even when nothing in them does, as a JSON patch must know what exists.
	shapes map[string]bool
}

func (p pruner) expect(kind *Kind, paths ...string) {
	for _, text := range paths {
		path := ParsePath(text, "")
		for i, step := range path {
			if i == len(path)-1 && kind != nil {
				p.profiled[step.Key] = kind
			} else {
				p.shapes[step.Key] = true
			}
		}
	}
}

// keep returns the JSON to keep of a member, or nil.
func (p pruner) keep(parent, key string, value *field.Node, depth int) []byte {
	if depth > maxDepth || holdsNoSetting(key) {
		return nil
	}
	var kept []byte
	switch kind := kindOf(parent, key, value); {
	case kind != nil:
		kept = kind.keep(value)
	case value.IsObject():
		kept = p.object(key, value, depth, "enabled")
	case value.IsArray():
		kept = p.list(key, value, depth)
	case p.profiled[key] != nil && p.profiled[key].fits(value):
		kept = value.Raw()
	}
	if len(kept) > maxKept {
		return nil
	}
	return kept
}

// holdsNoSetting names the parts of a pod's spec that are most of an owner's bytes.
func holdsNoSetting(key string) bool {
	switch key {
	case "metadata", "labels", "annotations", "affinity", "tolerations", "volumes", "volumeMounts", "ports", "envFrom":
		return true
	}
	return strings.HasSuffix(key, "Probe") || strings.HasSuffix(key, "ecurityContext")
}

// object keeps the member called label too, provided that anything else stays.
func (p pruner) object(key string, value *field.Node, depth int, label string) []byte {
	var members [][]byte
	for name, member := range value.Members {
		if kept := p.keep(key, name, member, depth+1); kept != nil {
			members = append(members, fmt.Appendf(nil, "%s:%s", field.String(name).Raw(), kept))
		}
	}
	if members == nil && !p.shapes[key] {
		return nil
	}
	if name := value.Get(label).Text(); name != "" && len(content.IsLabelValue(name)) == 0 {
		members = append(members, fmt.Appendf(nil, "%q:%q", label, name))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
}

// list keeps a place for every item, since patches go by position.
func (p pruner) list(key string, value *field.Node, depth int) []byte {
	items, keepsAny := make([][]byte, value.Len()), p.shapes[key]
	for i, item := range value.Items {
		items[i] = []byte("{}")
		if kept := p.object(key, item, depth+1, keyOf(item)); kept != nil {
			items[i], keepsAny = kept, true
		}
	}
	if !keepsAny {
		return nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(items, []byte(",")))
}
