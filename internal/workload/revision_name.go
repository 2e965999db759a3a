package workload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// IsCurrent reports whether a set's template is that of its status.currentRevision.
// A revision's name ends in a hash of its template, so this needs no lookup. Should
// Kubernetes change that hash, the answer is false, and a revert is warned of like any change.
func IsCurrent(set *object.Object, status *field.Node) bool {
	template := set.Get("spec", "template")
	if !template.IsObject() {
		return false
	}
	const usualBytes = 8 << 10
	data := append(make([]byte, 0, usualBytes), `{"spec":{"template":`...)
	data = appendSorted(data, template, member{"$patch", field.String("replace")})
	data = append(data, "}}"...)
	return namesCurrent(data, status) || namesCurrent(withoutNullTimes(data), status)
}

func namesCurrent(data []byte, status *field.Node) bool {
	hash := fnv.New32()
	_, _ = hash.Write(data) // a hash takes everything
	_, _ = fmt.Fprint(hash, status.Get("collisionCount").Int(0))
	return strings.HasSuffix(status.Get("currentRevision").Text(), "-"+rand.SafeEncodeString(fmt.Sprint(hash.Sum32())))
}

type member struct {
	name  string
	value *field.Node
}

// appendSorted encodes a value as the controller does before it hashes it: with sorted keys, and with any extra members.
// Each metadata gets the null creationTimestamp that Kubernetes hashed before 1.34. Revisions keep
// their names through an upgrade, so any cluster may have both kinds.
func appendSorted(data []byte, value *field.Node, extra ...member) []byte {
	switch {
	case value.IsObject():
		return appendMembers(data, value, extra)
	case value.IsArray():
		data = append(data, '[')
		for i, item := range value.Items {
			if i > 0 {
				data = append(data, ',')
			}
			data = appendSorted(data, item)
		}
		return append(data, ']')
	case value.IsString() && field.IsPlainJSON(value.Raw()[1:len(value.Raw())-1]):
		return append(data, value.Raw()...)
	case value.IsString():
		return appendText(data, value.Text())
	}
	return append(data, cmp.Or(value.Text(), "null")...)
}

func appendMembers(data []byte, value *field.Node, extra []member) []byte {
	const usualMembers = 16
	members := append(make([]member, 0, usualMembers), extra...)
	for name, child := range value.Members {
		members = append(members, member{name, child})
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	data = append(data, '{')
	for i, next := range members {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(appendText(data, next.name), ':')
		if next.name == "metadata" {
			data = appendSorted(data, next.value, member{name: "creationTimestamp"})
		} else {
			data = appendSorted(data, next.value)
		}
	}
	return append(data, '}')
}

func appendText(data []byte, text string) []byte {
	if field.IsPlainJSON(text) {
		data = append(data, '"')
		data = append(data, text...)
		return append(data, '"')
	}
	encoded, _ := json.Marshal(text) // a string always encodes
	return append(data, encoded...)
}

// withoutNullTimes spares a second encoding. No string can match, as the quotes in one are escaped.
func withoutNullTimes(data []byte) []byte {
	parts := bytes.Split(data, []byte(`"creationTimestamp":null`))
	kept := append(make([]byte, 0, len(data)), parts[0]...)
	for _, part := range parts[1:] {
		rest, hadComma := bytes.CutPrefix(part, []byte(","))
		if !hadComma {
			kept = bytes.TrimSuffix(kept, []byte(","))
		}
		kept = append(kept, rest...)
	}
	return kept
}
