package ownership

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// maxDeclaredBytes is above any object that etcd stores, and stops a zip bomb.
const maxDeclaredBytes = 4 << 20

// Declared returns the value that the operator's last-applied annotation gives a field of spec, or nil.
func (h *Holdings) Declared(path field.Path) *field.Node {
	if !path.Under("spec") {
		return nil
	}
	return h.declaredSpec().At(path[1:])
}

// IsUndeclaredAddition reports whether a tool holds a field of spec that the operator's last-applied annotation lacks.
func (h *Holdings) IsUndeclaredAddition(path field.Path) bool {
	return path.Under("spec") && h.declaredSpec() != nil && h.Declared(path) == nil && h.Object.HeldBy(path, IsTool)
}

func (h *Holdings) readDeclaredSpec() *field.Node {
	keys := h.Owner.Profile.OtherLastAppliedAnnotations
	if key := h.Owner.Profile.LastAppliedAnnotation; key != nil {
		keys = append(slices.Clip(keys), *key)
	}
	for _, key := range keys {
		if declared := readDeclared(h.Object.Get("metadata", "annotations", key).Unquoted()); declared != nil {
			return declared
		}
	}
	return nil
}

// readDeclared accepts a spec or a whole object, as JSON or as the base64 of
// JSON or of a zip archive. Anything else declares nothing.
func readDeclared(annotation []byte) *field.Node {
	if !bytes.HasPrefix(bytes.TrimSpace(annotation), []byte("{")) {
		annotation = unpack(annotation)
	}
	root := field.Open(annotation)
	if root.Get("spec") != nil {
		root = root.Get("spec")
	}
	if root.Get("template") == nil || root.Err() != nil {
		return nil
	}
	return root
}

func unpack(encoded []byte) []byte {
	data, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil || len(archive.File) == 0 {
		return data
	}
	file, err := archive.File[0].Open()
	if err != nil {
		return nil
	}
	defer file.Close()
	data, err = io.ReadAll(io.LimitReader(file, maxDeclaredBytes))
	if err != nil {
		return nil
	}
	return data
}

// deviations lists the declared fields that have another value in the workload, or none.
func (h *Holdings) deviations() []field.Change {
	if h.declaredSpec() == nil || field.Includes(h.Object.Get("spec"), h.declaredSpec()) {
		return nil
	}
	spec, _ := h.declaredSpec().MarshalJSON() // it came from JSON
	declared := field.NewNode(fmt.Appendf(nil, `{"spec":%s}`, spec))
	return slices.DeleteFunc(field.Diff(declared, h.Object.Node), func(c field.Change) bool {
		isOmitted := c.Removed() && isEmpty(c.Old)
		return c.Added() || c.Reordered || isOmitted || field.Includes(c.New, c.Old)
	})
}

// isEmpty is true of the values that the API server leaves out.
func isEmpty(value *field.Node) bool {
	return value.Len() == 0 && slices.Contains([]string{"", "0", "false"}, value.Text())
}
