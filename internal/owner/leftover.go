package owner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/image"
)

// Leftover is a workload whose part of the owner is gone.
type Leftover struct {
	*Ties
	// List is where its siblings have their parts.
	List Path
}

// Leftover returns a workload that still has pods, and matches no entry of the list or the map that its siblings each match one of.
// It runs what they run and is named as they are. It is nil if there is none, or if the operator still looks after that workload.
func (t *Tree) Leftover() *Leftover {
	if t.Owner.Generation <= 1 {
		return nil
	}
	// pattern is a name with the entry's name cut out.
	type pattern struct{ before, after string }
	type sibling struct {
		pattern
		list Path
		// containers is set for an entry of a map, which may also be a struct of unlike parts.
		containers []string
	}
	siblings := map[string]sibling{}
	var unlisted []*Ties
	for _, b := range t.Workloads {
		count := b.Location(replicas).Path
		list, entry := count.entry(b.Workload.Ref.Name)
		if list == nil || t.Owner.At(count[:len(list)+1]) == nil {
			unlisted = append(unlisted, b)
		} else if at := strings.LastIndex(b.Workload.Ref.Name, entry); at >= 0 {
			name := b.Workload.Ref.Name
			found := sibling{pattern: pattern{name[:at], name[at+len(entry):]}, list: list}
			if !t.Owner.At(list).isList() {
				found.containers = b.containerNames()
			}
			siblings[b.blueprint()] = found
		}
	}

	for _, b := range unlisted {
		w, location := b.Workload, b.Location(replicas)
		if w.Plan.Replicas == 0 || t.Owner.Changed.Before(w.Written) {
			continue
		}
		if list, _ := location.Path.entry(w.Ref.Name); list != nil && t.Owner.At(list) != nil {
			return &Leftover{b, list} // the profile has named the entry
		}
		like, hasSibling := siblings[b.blueprint()]
		middle, isNamedAlike := strings.CutPrefix(w.Ref.Name, like.before)
		middle, endsAlike := strings.CutSuffix(middle, like.after)
		hasOwnPart := len(location.Path) > 2
		runsAlike := like.containers == nil || slices.Equal(like.containers, b.containerNames())
		if hasSibling && runsAlike && isNamedAlike && endsAlike && !hasOwnPart && t.Owner.At(like.list).child(Step{Name: middle}) == nil {
			return &Leftover{b, like.list}
		}
	}
	return nil
}

// blueprint is the same for the workloads that an operator makes from the entries of one list.
func (b *Ties) blueprint() string {
	return fmt.Sprint(b.Workload.Kind.Name, programOf(image.Parse(b.MainImage)), len(b.appContainers()))
}

// entry returns the list or the map of pools that a count lies in, and the name of its entry there.
// A map is known by a key that the workload is named after, as spec.members.warm.replicas is for db-warm.
func (p Path) entry(workloadName string) (list Path, name string) {
	for i := 1; i < len(p)-1; i++ {
		isInMap := i > 1 && p[i].Key != "" && strings.Contains(workloadName, strings.ToLower(p[i].Key))
		if p[i].Name != "" || isInMap {
			return p[:i], p[i].name()
		}
	}
	return nil, ""
}
