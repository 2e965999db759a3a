package owner

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
)

// A value of an owner is kept, and so may be shown, only once it has parsed as what we take it for.

func keepIf(parses bool, value *field.Node) []byte {
	if !parses {
		return nil
	}
	return value.Raw()
}

func parseCount(value *field.Node) []byte { return keepIf(value.Int(-1) >= 0, value) }

func parseTag(value *field.Node) []byte { return keepIf(image.IsTag(value.Text()), value) }

func parseAmount(value *field.Node) []byte { return keepIf(field.IsAmount(value), value) }

func parseImage(value *field.Node) []byte {
	return keepIf(value.IsString() && image.Parse(value.Text()).Repository != "", value)
}

// parseSize needs a unit. A bare number may be one of bytes, gigabytes or pods.
func parseSize(value *field.Node) []byte {
	return keepIf(strings.ContainsAny(value.Text(), "KkMGTP") && field.IsAmount(value), value)
}

func isResourceName(name string) bool {
	standard := name == "cpu" || name == "memory" || name == "ephemeral-storage"
	qualified := strings.HasPrefix(name, "hugepages-") || strings.Contains(name, "/")
	return standard || qualified && len(content.IsLabelKey(name)) == 0
}

func parseLabels(value *field.Node) []byte {
	for key, label := range value.Members {
		if len(content.IsLabelKey(key)) > 0 || label.Len() > 0 || len(content.IsLabelValue(label.Text())) > 0 {
			return nil
		}
	}
	return keepIf(value.IsObject() && value.Len() > 0, value)
}

var envName = regexp.MustCompile(`^[A-Za-z_][-.\w]{0,99}$`)

// parseEnv keeps a digest in place of each value, as values may be secret.
func parseEnv(value *field.Node) []byte {
	type entry struct {
		Name   string `json:"name"`
		Digest string `json:"digest,omitempty"`
	}
	var entries []entry
	for _, item := range value.Items {
		if name := item.Get("name").Text(); envName.MatchString(name) {
			entries = append(entries, entry{name, digest(item.Get("value"))})
		}
	}
	if entries == nil {
		return nil
	}
	encoded, _ := json.Marshal(entries) // strings always encode
	return encoded
}

func digest(value *field.Node) string {
	if value == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(value.Text()))
	return hex.EncodeToString(sum[:8])
}
