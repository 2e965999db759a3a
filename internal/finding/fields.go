package finding

import (
	"fmt"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const (
	maxPath     = 140
	maxName     = 126
	maxFields   = 20
	inlineWidth = 80
)

// MaxValue bounds a value that is shown.
const MaxValue = 160

// Path prints a field path as one bounded line.
func Path(path field.Path) string { return text.Clip(path.String(), maxPath) }

// Name prints a user, manager or object name as one bounded line.
func Name(name string) string { return text.Clip(name, maxName) }

// ShortUser is Name without a ServiceAccount's prefix.
func ShortUser(user string) string { return Name(strings.TrimPrefix(user, "system:serviceaccount:")) }

// List names the changed fields in a message.
func List(changes []field.Change) string {
	return text.Fold(changes, inlineWidth, func(c field.Change) string { return Path(c.Path) })
}

// ValueChange is a field's old and new value.
type ValueChange struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// About attaches the changed fields to a finding.
func (f Finding) About(changes []field.Change) Finding {
	for i, change := range changes {
		if i == maxFields {
			f.Fields = append(f.Fields, fmt.Sprintf("and %d more", len(changes)-i))
			break
		}
		path := Path(change.Path)
		f.Fields = append(f.Fields, path)
		from, shown := Value(change.Path, change.Old)
		to, _ := Value(change.Path, change.New)
		if shown && from != to {
			f.Values = append(f.Values, ValueChange{path, from, to})
		}
	}
	return f
}

// Value prints a field's value if it is one that cannot hold a secret: replicas, an image or a resource quantity.
// The API server takes any text for an image, such as a URL with a password, so one that does not parse is not shown.
func Value(path field.Path, value *field.Node) (string, bool) {
	in, inContainer := path.InContainer()
	isImage := inContainer && len(in.Rest) == 1 && in.Rest.Under("image")
	isReplicas := len(path) == 2 && path.Under("spec", "replicas")
	isAmount := isReplicas || IsQuantity(path)
	switch {
	case !isImage && !isAmount:
		return "", false
	case value == nil:
		return "unset", true
	case isImage && image.Parse(value.Text()).Repository == "", isAmount && !field.IsAmount(value.Text()):
		return Invalid, true
	}
	return text.Clip(value.Text(), MaxValue), true
}

// Invalid stands in for a value that does not parse.
const Invalid = "(not valid)"

// IsQuantity reports whether the path is a container's resource limit or request.
func IsQuantity(path field.Path) bool {
	in, ok := path.InContainer()
	isInResources := in.Rest.Under("resources", "limits") || in.Rest.Under("resources", "requests")
	return ok && len(in.Rest) == 3 && isInResources
}
