package workload

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// Fingerprint stands for fields of a pod without keeping their values, which may be secret.
// It has one hash for each scalar, taken with the path that leads to it, and it is sorted.
type Fingerprint []uint32

// The seed differs in each process, so nobody can work out a value from its hash, or two values with one hash.
var seed = maphash.MakeSeed()

func hashBelow(parent uint64, name string) uint64 {
	type step struct {
		parent uint64
		name   string
	}
	return maphash.Comparable(seed, step{parent, name})
}

// FingerprintOf returns the fingerprint of one field, such as tolerations or securityContext.fsGroup.
func FingerprintOf(value *field.Node, keys ...string) Fingerprint {
	var path uint64
	for _, key := range keys {
		path = hashBelow(path, key)
	}
	return scalars{}.appendTo(nil, path, value).sorted()
}

// FingerprintOfAsked returns the fingerprint of a value that an owner asks for.
// It leaves out false, 0 and "", because operators cannot tell those from a field that is not set.
func FingerprintOfAsked(value *field.Node, key string) Fingerprint {
	return scalars{skipsZeros: true}.appendTo(nil, hashBelow(0, key), value).sorted()
}

// FingerprintOfNames covers only the names in a list of containers, whose other fields are settings of their own.
func FingerprintOfNames(containers *field.Node, key string) Fingerprint {
	var found Fingerprint
	for _, container := range containers.Items {
		found = append(found, uint32(hashBelow(hashBelow(0, key), container.Get("name").Text())))
	}
	return found.sorted()
}

func fingerprintOfPod(spec *field.Node, compared Compared) Fingerprint {
	var found Fingerprint
	for key, value := range spec.Members {
		switch {
		case key == "containers", key == "initContainers":
			found = append(found, FingerprintOfNames(value, key)...)
			for _, container := range value.Items {
				found = append(found, fingerprintOfContainer(container, compared)...)
			}
		case compared(key):
			found = appendField(found, key, value)
		}
	}
	return found.sorted()
}

func fingerprintOfContainer(container *field.Node, compared Compared) Fingerprint {
	var found Fingerprint
	for key, value := range container.Members {
		if key != "name" && key != "image" && key != "resources" && compared(key) {
			found = appendField(found, key, value)
		}
	}
	return found.inContainer(container.Get("name").Text())
}

// appendField adds a field's scalars and, if there are any, the hash that says that the field is set.
func appendField(found Fingerprint, key string, value *field.Node) Fingerprint {
	withValue := scalars{}.appendTo(found, hashBelow(0, key), value)
	if len(withValue) == len(found) {
		return found
	}
	return append(withValue, presenceOf(key))
}

// presenceOf is the hash that says that a field is set, to whatever value.
func presenceOf(key string) uint32 { return uint32(hashBelow(0, key)) }

// inContainer changes the hashes in place, so that one container's fields do not pass for another's.
func (f Fingerprint) inContainer(name string) Fingerprint {
	mark := uint32(hashBelow(0, name))
	for i := range f {
		f[i] ^= mark
	}
	return f
}

// Includes reports whether every scalar of the part is here too.
func (f Fingerprint) Includes(part Fingerprint) bool {
	for _, hash := range part {
		if _, found := slices.BinarySearch(f, hash); !found {
			return false
		}
	}
	return true
}

func (f Fingerprint) sorted() Fingerprint {
	slices.Sort(f)
	return slices.Clone(slices.Compact(f)) // the copy has no spare capacity
}

// scalars picks which of a value's scalars are hashed. By default all are.
type scalars struct {
	// skipsZeros leaves out false, 0 and "".
	skipsZeros bool
	// negatesFalse hashes each false as if it were true, and leaves out every other scalar.
	negatesFalse bool
}

func (s scalars) appendTo(found Fingerprint, path uint64, value *field.Node) Fingerprint {
	switch isScalar := value != nil && !value.IsObject() && !value.IsArray(); {
	case !isScalar:
	case s.negatesFalse && !value.IsString() && value.Text() == "false":
		return append(found, uint32(hashBelow(path, "true")))
	case s.negatesFalse, s.skipsZeros && value.IsZero():
		return found
	default:
		return append(found, uint32(hashBelow(path, value.Text())))
	}
	for key, member := range value.Members {
		found = s.appendTo(found, hashBelow(path, key), member)
	}
	for _, item := range value.Items {
		found = s.appendTo(found, hashBelow(path, "["+identityOf(item)), item)
	}
	return found
}

// identityOf lets an item be recognised at any position, as operators put their own items in front.
func identityOf(item *field.Node) string {
	for _, key := range []string{"mountPath", "containerPort", "key", "topologyKey", "name", "ip"} {
		if identity := item.Get(key).Text(); identity != "" {
			return identity
		}
	}
	return ""
}

// Digest stands for one exact value, with its lists in their order. It is 0 for an absent one.
type Digest uint64

// DigestOf returns a value's digest.
func DigestOf(value *field.Node) Digest {
	if value == nil {
		return 0
	}
	digest := hashBelow(0, value.Text())
	for key, member := range value.Members {
		digest += hashBelow(uint64(DigestOf(member)), key)
	}
	for _, item := range value.Items {
		digest = hashBelow(digest, "[") + uint64(DigestOf(item))
	}
	return Digest(digest)
}

// FingerprintOfEnv returns the fingerprint of one entry of a container's env.
func FingerprintOfEnv(entry *field.Node) Fingerprint {
	path := hashBelow(hashBelow(0, "env"), "["+identityOf(entry))
	return scalars{skipsZeros: true}.appendTo(nil, path, entry).sorted()
}

// FingerprintAt returns the fingerprint of a value at a path of a workload, such as an env entry or a nodeSelector.
// It is nil outside the pod's spec, for an image or a quantity, and inside an item of any list but env.
func FingerprintAt(path field.Path, value *field.Node) Fingerprint {
	setting, isSetting := SettingOf(path)
	if !isSetting || setting.Type.IsShown() || setting.Key == "" || value == nil {
		return nil
	}
	below := path[len(setting.Path()):]
	keys := []string{setting.Key}
	for i := range below {
		keys = append(keys, below.Name(i))
	}

	switch {
	case slices.Contains(keys, ""):
		return nil
	case setting.Type != Env:
		return FingerprintOf(value, keys...)
	}
	// Rebuild the entry around the value: "x" at env[name=A].value gives {name: A, value: x}.
	entry := value
	for _, key := range slices.Backward(keys[1:]) {
		entry = field.Object(map[string]*field.Node{key: entry})
	}
	members := maps.Collect(entry.Members)
	members["name"] = field.String(setting.Key)
	return FingerprintOfEnv(field.Object(members))
}
