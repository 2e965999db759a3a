package cluster

import (
	"sync"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// ownerIndex has the owners that workloads name, by namespace. It spares each reconcile a walk over all workloads.
type ownerIndex struct {
	mu          sync.Mutex
	byNamespace map[string]map[object.Ref]countedOwner
}

type countedOwner struct {
	*config.OwnerRef
	workloads int
}

func newOwnerIndex() *ownerIndex {
	return &ownerIndex{byNamespace: map[string]map[object.Ref]countedOwner{}}
}

// count adds to the number of an owner's workloads in a namespace. An owner with none is forgotten.
func (i *ownerIndex) count(namespace string, of *config.OwnerRef, change int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	owners := i.byNamespace[namespace]
	if owners == nil {
		owners = map[object.Ref]countedOwner{}
		i.byNamespace[namespace] = owners
	}
	owners[of.Ref] = countedOwner{of, owners[of.Ref].workloads + change}
	if owners[of.Ref].workloads == 0 {
		delete(owners, of.Ref)
	}
	if len(owners) == 0 {
		delete(i.byNamespace, namespace)
	}
}

func (i *ownerIndex) in(namespace string) []*config.OwnerRef {
	i.mu.Lock()
	defer i.mu.Unlock()
	owners := make([]*config.OwnerRef, 0, len(i.byNamespace[namespace]))
	for _, one := range i.byNamespace[namespace] {
		owners = append(owners, one.OwnerRef)
	}
	return owners
}
