package ownership

// Rights is a set of things that a user may do to a set's owner.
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

// HasAny reports whether one of the given rights is in the set.
func (r Rights) HasAny(of Rights) bool { return r&of != 0 }

// Each yields the single rights in the set.
func (r Rights) Each(yield func(Rights) bool) {
	for right := ReadOwner; right <= WriteAnything; right <<= 1 {
		if r.HasAny(right) && !yield(right) {
			return
		}
	}
}
