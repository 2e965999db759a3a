package field

import (
	"math"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// The merge rules of a StatefulSet, by field name. A test holds them to the
// published schema. A list not named here is atomic and a map is granular,
// which are also Kubernetes' defaults.

// listKeys returns the sorted keys of a keyed list. A set of scalars has none.
func listKeys(list string) (keys []string, keyed bool) {
	switch list {
	case "containers", "initContainers", "ephemeralContainers", "env", "volumes",
		"imagePullSecrets", "schedulingGates", "resourceClaims", "claims", "evictionResponders":
		return []string{"name"}, true
	case "ports":
		return []string{"containerPort", "protocol"}, true
	case "volumeMounts":
		return []string{"mountPath"}, true
	case "volumeDevices":
		return []string{"devicePath"}, true
	case "hostAliases":
		return []string{"ip"}, true
	case "topologySpreadConstraints":
		return []string{"topologyKey", "whenUnsatisfiable"}, true
	case "ownerReferences":
		return []string{"uid"}, true
	case "finalizers", "bindMountOptions":
		return nil, true
	}
	return nil, false
}

// isAtomic reports whether the object at path is owned, and changes, as a whole.
func isAtomic(path Path) bool {
	last := len(path) - 1
	switch path.Name(last) {
	case "selector", "labelSelector", "nodeSelector", "fieldRef", "resourceFieldRef",
		"configMapKeyRef", "secretKeyRef", "fileKeyRef", "secretRef", "nodePublishSecretRef",
		"dataSource":
		return true
	case "requiredDuringSchedulingIgnoredDuringExecution":
		return path.Name(last-1) == "nodeAffinity"
	case "":
		list := path.Name(last - 1)
		return list == "ownerReferences" || list == "imagePullSecrets" || list == "evictionResponders"
	}
	return false
}

// hasFreeKeys reports whether a map's keys are chosen by users and may contain dots.
func hasFreeKeys(name string) bool {
	switch name {
	case "annotations", "labels", "limits", "requests", "overhead", "volumeAttributes", "options":
		return true
	}
	return false
}

// itemElement returns the path element that addresses an item of a keyed list.
func itemElement(item *Node, keys []string) fieldpath.PathElement {
	if keys == nil {
		return fieldpath.ValueElement(scalar(item))
	}
	fields := make([]value.Field, len(keys))
	for i, key := range keys {
		fields[i] = value.Field{Name: key, Value: scalar(item.Get(key))}
		if key == "protocol" && item.Get(key) == nil {
			fields[i].Value = value.NewValueInterface("TCP")
		}
	}
	return fieldpath.KeyElement(fields...)
}

func scalar(n *Node) value.Value {
	if number := n.Int(math.MinInt64); number != math.MinInt64 {
		return value.NewValueInterface(number)
	}
	return value.NewValueInterface(n.Text())
}

// itemKey tells list items apart. The element's own String is too slow for long lists, which are keyed by name.
func itemKey(element fieldpath.PathElement) string {
	if name := (Path{element}).ItemName(0); name != "" {
		return (*element.Key)[0].Name + "=" + name
	}
	return element.String()
}
