package owner

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/go-faster/jx"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
)

// A value of an owner is kept, and so may be shown, only once it has parsed as what we take it for.

func isCount(value *field.Node) bool { return value.Int(-1) >= 0 }

func isTag(value *field.Node) bool { return image.IsTag(value.Text()) }

func isImage(value *field.Node) bool {
	return value.IsString() && image.Parse(value.Text()).Repository != ""
}

// isSize needs a unit. A bare number may be one of bytes, gigabytes or pods.
func isSize(value *field.Node) bool {
	return strings.ContainsAny(value.Text(), "KkMGTP") && field.IsAmount(value)
}

func isResourceName(name string) bool {
	standard := name == "cpu" || name == "memory" || name == "ephemeral-storage"
	qualified := strings.HasPrefix(name, "hugepages-") || strings.Contains(name, "/")
	return standard || qualified && len(content.IsLabelKey(name)) == 0
}

func isLabels(value *field.Node) bool {
	for key, label := range value.Members {
		if len(content.IsLabelKey(key)) > 0 || label.Len() > 0 || len(content.IsLabelValue(label.Text())) > 0 {
			return false
		}
	}
	return value.IsObject() && value.Len() > 0
}

var envName = regexp.MustCompile(`^[A-Za-z_][-.\w]*$`)

func isEnvName(name string) bool { return len(name) <= 100 && envName.MatchString(name) }

func isEnv(value *field.Node) bool {
	for _, item := range value.Items {
		if isEnvName(item.Get("name").Text()) {
			return true
		}
	}
	return false
}

// redactEnv keeps a digest in place of each value, as values may be secret.
func redactEnv(value *field.Node) []byte {
	var kept jx.Encoder
	kept.ArrStart()
	for _, item := range value.Items {
		if name := item.Get("name").Text(); isEnvName(name) {
			kept.ObjStart()
			kept.FieldStart("name")
			kept.Str(name)
			if plain := item.Get("value"); plain != nil {
				kept.FieldStart("digest")
				kept.Str(digest(plain))
			}
			kept.ObjEnd()
		}
	}
	kept.ArrEnd()
	return kept.Bytes()
}

func digest(value *field.Node) string {
	if value == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(value.Text()))
	return hex.EncodeToString(sum[:8])
}
