package admission

import (
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Facts is what is known beyond the request. A nil lookup has not been made.
type Facts struct {
	Now       time.Time
	Namespace *Lookup[config.Namespace]
	// Summary and Set are the set behind a scale: in short from the watch, and whole.
	Summary       *Lookup[Summary]
	Set, FreshSet *Lookup[*object.Object]
	// Rights has those of CheckedRights that the writer has.
	Rights, FreshRights *Lookup[ownership.Rights]
	CheckedRights       ownership.Rights
	Owner               *Lookup[owner.Snapshot]
	OwnerIsFresh        bool
	// OwnerJudged is true if a webhook entry judges the overrides on the owner's kind.
	OwnerJudged *Lookup[bool]
	// Siblings is all of the owner's sets.
	Siblings  *Lookup[[]owner.Outline]
	Revisions *Lookup[[]workload.Revision]
}

// Lookup is an answer from the cluster, or why there is none.
type Lookup[T any] struct {
	Value T
	Err   error
}

// Looked returns the result of a lookup as a fact.
func Looked[T any](value T, err error) *Lookup[T] { return &Lookup[T]{value, err} }

// Needs names the lookups without which there is no verdict. They can be made together.
type Needs struct {
	Namespace, Summary, Set, Owner, OwnerJudged, Siblings bool
	Rights                                                ownership.Rights
	// RevisionsOf is the set whose ControllerRevisions are needed.
	RevisionsOf *object.Object
	// Since, if set, asks for a fresh set and rights, and with FreshOwner a fresh owner: read at that time or later.
	Since      time.Time
	FreshOwner bool
	// Of is whom the rights and the owner are about.
	Of *config.OwnerRef
}

func (*Needs) Error() string { return "the verdict needs more facts" }
