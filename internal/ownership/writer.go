package ownership

import (
	"slices"
)

// Class is who a writer is to a guarded workload.
type Class string

// The classes. Only a Foreign write is ever denied or altered.
const (
	ControlPlane Class = "control-plane"
	Operator     Class = "operator"
	Unverified   Class = "unverified"
	Foreign      Class = "foreign"
)

// Writer is the evidence on whoever sends one request.
type Writer struct {
	User string
	Name Name
	// Listed is the configured operator users of the owner's kind.
	Listed []string
	Rights Rights
	// RightsUnknown marks rights that could not be looked up.
	RightsUnknown bool
	// IsKept is true of an account that the owner's RolloutCheck names as the operator's.
	IsKept bool
	// DeletesWantedClaims is true if the write deletes the claims of pods that the owner surely asks for,
	// and another account is known to be the operator.
	DeletesWantedClaims bool
}

// Name is what a workload shows about a request's manager name.
type Name struct {
	// Manager is "" where the request shows none.
	Manager string
	// IsOperators is true if the name is one of the operator's. The fields below are then not filled in.
	IsOperators bool

	Client Client
	// HoldsReference is true if a manager of this name holds the ownerReference.
	HoldsReference bool
	// NoOperatorShown is true if managedFields have no entry of the operator's, as after a restore.
	NoOperatorShown bool
	// OperatorIsLibrary is true if the operator writes under a client library's default name, such as okhttp.
	OperatorIsLibrary bool
}

// Classification is a writer's class, and the name of the rule that gave it.
type Classification struct {
	Class Class
	Rule  string
}

// Classify applies the first rule that fits.
func Classify(w Writer) Classification { return w.classify() }

func (w *Writer) classify() Classification {
	rule := rules[slices.IndexFunc(rules, func(r rule) bool { return r.fits(w) })]
	return Classification{rule.class, rule.name}
}

// DecidingRights returns the rights whose answer can change the writer's class.
// No other is worth a call to the API server.
func (w Writer) DecidingRights() Rights {
	var classes [AllRights + 1]Class
	for w.Rights = range AllRights + 1 {
		classes[w.Rights] = w.classify().Class
	}
	var deciding Rights
	for right := range AllRights.Each {
		for rights, class := range classes {
			if class != classes[Rights(rights)|right] {
				deciding |= right
			}
		}
	}
	return deciding
}

// IsControlPlane reports whether user is one of the controllers that must
// always be able to write.
func IsControlPlane(user string) bool {
	return user == "system:kube-controller-manager" ||
		user == "system:serviceaccount:kube-system:generic-garbage-collector" ||
		user == "system:serviceaccount:kube-system:namespace-controller" ||
		user == "system:serviceaccount:kube-system:deployment-controller"
}

// Rights is the things that a user may do to a workload's owner, as a bit mask.
type Rights uint8

// The rights. To write is to update or to patch.
const (
	ReadOwner Rights = 1 << iota
	WriteOwner
	// WriteStatus follows from WriteOwner where the kind has no status subresource.
	WriteStatus
	// WriteAnything is a blanket grant: it covers a made-up resource too.
	WriteAnything

	AllRights = ReadOwner | WriteOwner | WriteStatus | WriteAnything
)

// HasAny reports whether one of the given rights is among r.
func (r Rights) HasAny(of Rights) bool { return r&of != 0 }

// Each yields the single rights in r.
func (r Rights) Each(yield func(Rights) bool) {
	for right := ReadOwner; right <= WriteAnything; right <<= 1 {
		if r.HasAny(right) && !yield(right) {
			return
		}
	}
}
