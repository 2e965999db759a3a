package workload

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// IsCurrent reports whether a set's template is that of its status.currentRevision.
// A revision's name ends in a hash of its template, so this needs no lookup. Should
// Kubernetes change that hash, the answer is false, and a revert is warned of like any change.
func IsCurrent(set *object.Object, status *field.Node) bool {
	raw, _ := set.Get("spec", "template").MarshalJSON() // it came from JSON
	var template map[string]any
	if err := utiljson.Unmarshal(raw, &template); err != nil || template == nil {
		return false
	}
	template["$patch"] = "replace"

	// Kubernetes hashed a null creationTimestamp before 1.34. Revisions keep their names through an upgrade,
	// so a cluster may have both kinds.
	return slices.ContainsFunc([]bool{false, true}, func(hasNullTimes bool) bool {
		setNullTimes(template, hasNullTimes)
		// Marshal sorts by key, as it does for the controller.
		data, _ := json.Marshal(map[string]any{"spec": map[string]any{"template": template}})
		hash := fnv.New32()
		_, _ = fmt.Fprintf(hash, "%s%d", data, status.Get("collisionCount").Int(0)) // a hash takes everything
		suffix := "-" + rand.SafeEncodeString(fmt.Sprint(hash.Sum32()))
		return strings.HasSuffix(status.Get("currentRevision").Text(), suffix)
	})
}

func setNullTimes(value any, isPresent bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			setNullTimes(item, isPresent)
		}
	case map[string]any:
		if metadata, isObject := value["metadata"].(map[string]any); isObject {
			delete(metadata, "creationTimestamp")
			if isPresent {
				metadata["creationTimestamp"] = nil
			}
		}
		for _, member := range value {
			setNullTimes(member, isPresent)
		}
	}
}
