package owner

import (
	"bytes"

	"github.com/go-faster/jx"
	"github.com/klauspost/compress/s2"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// part names a member of an object, and what to keep of it or of each of its items. With no parts, that is all of it.
type part struct {
	name  string
	parts []part
}

var (
	containerParts = []part{{name: "name"}, {name: "image"}, {name: "resources"}, {"env", []part{{name: "name"}}}}
	podParts       = []part{{name: "nodeSelector"}, {"containers", containerParts}, {"initContainers", containerParts}}
	claimParts     = []part{{"metadata", []part{{name: "name"}}}, {"spec", []part{{name: "resources"}, {name: "storageClassName"}}}}
	metadataParts  = []part{{name: "name"}, {name: "labels"}}
	specParts      = []part{{name: "ordinals"}, {"volumeClaimTemplates", claimParts}, {"template", []part{{"spec", podParts}}}}
)

// contentOf returns the JSON of a set's names and settings. It is packed, as it is kept for every set.
func contentOf(set *object.Object) []byte {
	out := jx.GetEncoder()
	defer jx.PutEncoder(out)
	out.ObjStart()
	out.FieldStart("metadata")
	copyParts(out, set.Get("metadata"), metadataParts)
	out.FieldStart("spec")
	out.ObjStart()
	out.FieldStart("replicas")
	out.Int64(set.At(object.Replicas()).Int(1))
	copyMembers(out, set.Get("spec"), specParts)
	out.ObjEnd()
	out.ObjEnd()
	return bytes.Clone(s2.Encode(nil, out.Bytes())) // the copy drops the encoder's spare room
}

func copyParts(out *jx.Encoder, value *field.Node, parts []part) {
	switch {
	case parts == nil:
		out.Raw(value.Raw())
	case value.IsArray():
		out.ArrStart()
		for _, item := range value.Items {
			copyParts(out, item, parts)
		}
		out.ArrEnd()
	default:
		out.ObjStart()
		copyMembers(out, value, parts)
		out.ObjEnd()
	}
}

func copyMembers(out *jx.Encoder, value *field.Node, parts []part) {
	for _, kept := range parts {
		if member := value.Get(kept.name); member != nil {
			out.FieldStart(kept.name)
			copyParts(out, member, kept.parts)
		}
	}
}
