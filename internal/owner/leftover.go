package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/image"
)

// Leftover is a workload whose pool was removed from the owner.
type Leftover struct {
	*Ties
	// List is the list or the map that has the other pools.
	List Path
}

// Leftover returns a workload that still has pods though its pool is gone, or nil. db-cold is one if spec.pools has
// only hot, and db-hot runs the same program. A workload that the operator has written since the change is none.
func (t *Tree) Leftover() *Leftover {
	if t.Owner.Generation <= 1 {
		return nil
	}
	pools := map[blueprint]pool{}
	var unlisted []*Ties
	for _, ties := range t.Workloads {
		name, count := ties.Workload.Ref.Name, ties.Location(replicas).Path
		list, poolName := count.pool(name)
		if list == nil || t.Owner.At(count[:len(list)+1]) == nil {
			unlisted = append(unlisted, ties)
		} else if at := strings.LastIndex(name, poolName); at >= 0 {
			for _, each := range ties.blueprints() {
				pools[each] = pool{ties, list, name[:at], name[at+len(poolName):]}
			}
		}
	}

	for _, ties := range unlisted {
		w, count := ties.Workload, ties.Location(replicas).Path
		if w.Plan.Replicas == 0 || t.Owner.Changed.Before(w.Written) {
			continue
		}
		if list, _ := count.pool(w.Ref.Name); t.Owner.At(list) != nil {
			return &Leftover{ties, list} // the profile names a pool that the list lacks
		}
		if len(count) > 2 {
			continue // it has a part of its own
		}
		for _, each := range ties.blueprints() {
			if other, exists := pools[each]; exists && other.hadSibling(ties) && !t.hasUntied(ties.mayBeMadeFrom) {
				return &Leftover{ties, other.list}
			}
		}
	}
	return nil
}

// mayBeMadeFrom is true of db-cfg and the size in spec.sharding.configsvrReplSet, whose key does not name it.
// The count is the workload's, and there is a storage size beside it if the workload has claims.
func (t *Ties) mayBeMadeFrom(count *Field) bool {
	if count.value != t.Workload.Value(replicas) {
		return false
	}
	return t.Workload.Claims == nil || count.parent.contains(ofType(sizeField))
}

// pool is a workload that is made from an entry of a list or a map.
type pool struct {
	*Ties
	list Path
	// prefix and suffix surround the entry's name in the workload's name.
	prefix, suffix string
}

// hadSibling reports whether another workload is named as if it came from the pool's list, which has no such entry.
func (p pool) hadSibling(other *Ties) bool {
	list := p.Tree.Owner.At(p.list)
	// A map may also be a struct of unlike parts, such as components: {db: ..., proxy: ...}.
	if !list.isList() && !slices.Equal(p.containerNames(), other.containerNames()) {
		return false
	}
	name, hasPrefix := strings.CutPrefix(other.Workload.Ref.Name, p.prefix)
	name, hasSuffix := strings.CutSuffix(name, p.suffix)
	return hasPrefix && hasSuffix && list.child(Step{Name: name}) == nil
}

// blueprint is the same for the workloads that an operator makes from the entries of one list.
type blueprint struct {
	program
	containers int
	container  string
}

// blueprints go by the number of containers, as some operators name one after its pool,
// and by the main container's name, as one pool may have a sidecar.
func (t *Ties) blueprints() []blueprint {
	runs := programOf(t.Workload, image.Parse(t.main.Image))
	return []blueprint{{program: runs, containers: len(t.appContainers())}, {program: runs, container: t.main.Name}}
}

// pool returns the list or the map of pools that a count lies in, and the name of the count's pool.
// A map is known by a key that the workload is named after, as with spec.members.warm.replicas and db-warm.
func (p Path) pool(workloadName string) (list Path, name string) {
	for i := 2; i < len(p)-1; i++ {
		// An item has no key, and so always fits.
		if strings.Contains(workloadName, strings.ToLower(p[i].Key)) {
			return p[:i], p[i].name()
		}
	}
	return nil, ""
}
