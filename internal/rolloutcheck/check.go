package rolloutcheck

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// Is reports whether a reference is to a check.
func Is(ref object.Ref) bool { return ref.GroupKind().Group == Group }

// Read decodes a check.
func Read(stored *object.Object) (*Check, error) {
	raw, _ := stored.MarshalJSON() // it came from JSON
	check := &Check{Spec: Spec{Strict: true}}
	if err := json.Unmarshal(raw, check); err != nil {
		return nil, fmt.Errorf("%s %s: %w", Kind, stored.Ref.Name, err)
	}
	return check, nil
}

// RecordName is the name of an owner's record, such as orders.db.example.com.
func RecordName(owner object.Ref) string {
	name := strings.ToLower(owner.Name + "." + owner.GroupKind().String())
	if len(name) <= content.DNS1123SubdomainMaxLength {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", digest[:8])
	return strings.TrimRight(name[:content.DNS1123SubdomainMaxLength-len(suffix)], ".-") + suffix
}

// NewRecord returns an owner's record as the server makes it, in the namespace of the reference.
func NewRecord(owner object.Ref) *Check {
	return &Check{
		TypeMeta:   metav1.TypeMeta{APIVersion: APIVersion, Kind: Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: RecordName(owner)},
		Spec:       Spec{Owner: object.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}, Strict: true},
	}
}

// Ref names the check itself.
func (c *Check) Ref() object.Ref {
	return object.Ref{APIVersion: APIVersion, Kind: Kind, Namespace: c.Namespace, Name: c.Name, UID: string(c.UID)}
}

// Owner names the owner, in the check's namespace. A record goes by its status, which no user can point elsewhere.
func (c *Check) Owner() object.Ref {
	owner := cmp.Or(c.Status.Owner.Ref, c.Spec.Owner)
	return object.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: c.Namespace, Name: owner.Name}
}

// IsRecord is false of a check that a team has declared.
func (c *Check) IsRecord() bool { return c.Name == RecordName(c.Owner()) }

// Accepted returns the generation of the owner that a person has accepted, or 0.
func (c *Check) Accepted() int64 {
	// Text that is no number accepts nothing.
	generation, _ := strconv.ParseInt(strings.TrimSpace(c.Annotations[AcceptedGeneration]), 10, 64)
	return generation
}

// AcceptCommand returns the command by which a person accepts a generation.
func AcceptCommand(record object.Ref, generation int64) string {
	annotation := fmt.Sprint(AcceptedGeneration, "=", generation)
	return object.Kubectl("annotate", "rolloutcheck", record, "--overwrite", annotation)
}
