package revision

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
	data := appendSorted([]byte(`{"spec":{"template":`), template, member{"$patch", field.String("replace")})
	data = append(data, "}}"...)
	return namesCurrent(data, status) || namesCurrent(withoutNullTimes(data), status)
}

func namesCurrent(data []byte, status *field.Node) bool {
	hash := fnv.New32()
	_, _ = fmt.Fprintf(hash, "%s%d", data, status.Get("collisionCount").Int(0)) // a hash takes everything
	return strings.HasSuffix(status.Get("currentRevision").Text(), "-"+rand.SafeEncodeString(fmt.Sprint(hash.Sum32())))
}

// addNullTimes gives each metadata the null creationTimestamp that Kubernetes hashed
// before 1.34. Revisions keep their names through an upgrade, so any cluster may have both kinds.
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
	case value.IsString():
		return appendText(data, value.Text())
	}
	return append(data, cmp.Or(value.Text(), "null")...)
}

func appendMembers(data []byte, value *field.Node, extra []member) []byte {
	members := append(make([]member, 0, value.Len()+len(extra)), extra...)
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
	const member = `"creationTimestamp":null`
	for _, spelling := range []string{member + ",", "," + member, member} {
		data = bytes.ReplaceAll(data, []byte(spelling), nil)
	}
	return data
}
