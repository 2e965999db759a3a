package workload

import (
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// Limits are the parts of an owner's value that its Fingerprint cannot express. A nil Limits asks for nothing.
type Limits struct {
	// denied is what the workload must not have. An owner's {privileged: false} denies {privileged: true}.
	denied Fingerprint
	// order has the items of args or of a command, which mean something else in another order.
	order []uint32
}

// LimitsOf returns the limits of an owner's value for one field of a pod or a container, or nil.
func LimitsOf(value *field.Node, key string) *Limits {
	denied := scalars{negatesFalse: true}.appendTo(nil, hashBelow(0, key), value)
	limits := Limits{denied: denied, order: orderOf(value, key)}
	if limits.denied == nil && len(limits.order) < 2 {
		return nil
	}
	return &limits
}

func orderOf(value *field.Node, key string) []uint32 {
	if key != "args" && key != "command" {
		return nil
	}
	return scalars{skipsZeros: true}.appendTo(nil, 0, value)
}

// ordersIn returns the order of each container's args and command.
func ordersIn(pod *field.Node, containers []Container, compared Compared) map[Setting][]uint32 {
	if !compared("args") && !compared("command") {
		return nil
	}
	var orders map[Setting][]uint32
	for _, container := range containers {
		spec := pod.Get(containerList(container.Init)).Named(container.Name)
		for _, key := range []string{"args", "command"} {
			if value := spec.Get(key); value.Len() > 0 {
				if orders == nil {
					orders = map[Setting][]uint32{}
				}
				orders[container.Setting(ContainerField, key)] = orderOf(value, key)
			}
		}
	}
	return orders
}

// Has reports whether a setting includes what an owner asks for. The operator may have added to it:
// args [-a, -x, -b] include [-a, -b], and do not include [-b, -a].
func (w *Workload) Has(setting Setting, asked Fingerprint, limits *Limits) bool {
	if !w.includes(setting, asked) {
		return false
	}
	if limits == nil {
		return true
	}
	isTrue := func(denied uint32) bool { return w.includes(setting, Fingerprint{denied}) }
	return !slices.ContainsFunc(limits.denied, isTrue) && isSubsequence(limits.order, w.orders[setting])
}

// Gives reports whether the workload has any value for an env entry, or for a field of its pod or of a container.
func (w *Workload) Gives(setting Setting) bool {
	if setting.Type == Env {
		nameAlone := field.Object(map[string]*field.Node{"name": field.String(setting.Key)})
		return w.includes(setting, FingerprintOfEnv(nameAlone))
	}
	return w.includes(setting, Fingerprint{presenceOf(setting.Key)})
}

func (w *Workload) includes(setting Setting, part Fingerprint) bool {
	if setting.Type != PodField {
		part = slices.Clone(part).inContainer(setting.Container)
	}
	return w.otherFields.Includes(part)
}

func isSubsequence(part, whole []uint32) bool {
	for _, item := range part {
		at := slices.Index(whole, item)
		if at < 0 {
			return false
		}
		whole = whole[at+1:]
	}
	return true
}
