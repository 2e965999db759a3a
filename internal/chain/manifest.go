package chain

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	strictjson "sigs.k8s.io/json"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// maxFieldDepth is deeper than any real field, and bounds the recursion on hostile input.
const maxFieldDepth = 40

// compareWithManifest holds a node whose live object is not what its manifest declares, as after a failed upgrade.
// The message names paths and never values, which may be secret.
func (a *Assessor) compareWithManifest(ctx context.Context, node *Node, declared *object.Object) {
	live, absent := a.read(ctx, node.Ref)
	if absent != nil {
		if HasFailed(absent.Err) {
			node.Verdict = absent.Verdict
		}
		return
	}
	differing, rewritten := Manifest{Declared: declared, Live: live, Operators: operatorsOf(node)}.Differences()
	differing = slices.DeleteFunc(differing, func(path field.Path) bool {
		if live.Ref.IsCustom() && live.At(path) == nil && a.source.IsPruned(ctx, live.Ref, path) {
			node.addCaveat("it has no field " + finding.Path(path) + " in its schema, so the API server has dropped it")
			return true
		}
		if !path.Under("spec", "replicas") {
			return false
		}
		// After a scale to zero no manager holds the replicas, so managedFields do not show the autoscaler.
		isAutoscaled, _ := a.source.IsAutoscaled(ctx, node.Ref)
		return isAutoscaled
	})

	held := "the operator holds " + text.Fold(rewritten, 200, finding.Path) + " at another value than the manifest's"
	switch {
	case len(differing) > 0:
		message := "the object in the cluster is not the manifest's in " + text.Fold(differing, 200, finding.Path)
		node.outdated = manifestDiffers(message, "The upgrade may have failed and left the old object in place, "+
			"or the object was edited since. Check the release's status, and apply it again.")
	case len(rewritten) > 0 && a.AcceptsUnconfirmed:
		node.addCaveat(held)
	case len(rewritten) > 0:
		node.outdated = manifestDiffers(held, "Either the manifest never landed, or the operator rewrites that value. "+
			"Check the release's status. If it is deployed, give the manifest the operator's value.")
	}
}

func manifestDiffers(message, next string) *workload.Blocker {
	return &workload.Blocker{Reason: ManifestDiffers, Message: message, Next: finding.Step{Text: next}}
}

// operatorsOf returns the manager names of an owner's operator, and none for any other node.
func operatorsOf(node *Node) []string {
	if node.Tree == nil || node.Workload != nil {
		return nil
	}
	operators := slices.Concat(node.Tree.Owner.StatusWriters, node.Tree.Reference.Profile.Managers)
	for _, w := range node.Tree.All() {
		operators = append(operators, w.Operators...)
	}
	return operators
}

// Manifest is an object as a release declares it, beside the one in the cluster.
type Manifest struct {
	Declared, Live *object.Object
	// Operators are the operator's manager names, where the object is an owner.
	Operators []string
}

// Differences lists the fields of the manifest's spec that the live object does not have as declared.
// What the manifest omits is no difference, and neither is what an autoscaler has set or the API server has dropped.
//
// rewritten has the differences in fields that the operator holds. The operator may have replaced the
// manifest's value, or the manifest may never have replaced the operator's default.
func (m Manifest) Differences() (differing, rewritten []field.Path) {
	spec, live := field.NewPath("spec"), m.Live.Get("spec")
	paths := m.compare(asStored(m.Declared).Get("spec"), live, spec)
	paths = append(paths, m.emptiedLists(m.Declared.Get("spec"), live, spec)...)
	for _, path := range paths {
		switch {
		case m.isHeld(path, config.IsAutoscaler):
		case m.Live.At(path) == nil && m.isHeld(path, object.AnyManager):
			// managedFields are worked out before the server drops a field whose feature gate is off.
		case m.isHeld(path, m.isOperator):
			rewritten = append(rewritten, path)
		default:
			differing = append(differing, path)
		}
	}
	return differing, rewritten
}

func (m Manifest) isOperator(manager string) bool { return slices.Contains(m.Operators, manager) }

func (m Manifest) isHeld(path field.Path, match func(manager string) bool) bool {
	return slices.ContainsFunc(m.Live.Managed, func(entry *object.Entry) bool {
		return !entry.IsStatus() && match(entry.Manager) && entry.Fields().Has(path)
	})
}

// asStored passes a workload through its Go type, as the API server does. That drops a misplaced
// field and an empty one that it would default, and respells a quantity.
func asStored(declared *object.Object) *field.Node {
	kind := workload.KindOf(declared.Ref)
	if kind == nil {
		return declared.Node
	}
	return throughType(declared.Node, kind.New())
}

func throughType(value *field.Node, typed any) *field.Node {
	raw, _ := value.MarshalJSON() // it came from JSON
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(raw, typed); err != nil {
		return value
	}
	stored, _ := json.Marshal(typed) // Kubernetes' types always encode
	return field.NewNode(stored)
}

// compare returns the paths at or below path where the live value lacks something that is declared.
func (m Manifest) compare(declared, live *field.Node, path field.Path) []field.Path {
	var differences []field.Path
	mayBeObject, mayBeList := live == nil || live.IsObject(), live == nil || live.IsArray()
	switch {
	case len(path) > maxFieldDepth:
	case declared.IsObject() && mayBeObject:
		for name, value := range declared.Members {
			differences = append(differences, m.compare(value, live.Get(name), path.Below(name))...)
		}
	case declared.IsArray() && mayBeList:
		return m.compareLists(declared, live, path)
	case !m.isSame(declared, live, path):
		return []field.Path{path}
	}
	return differences
}

// compareLists lets a webhook add objects to a list, such as a sidecar to containers.
// A list of plain values, such as args, must be equal.
func (m Manifest) compareLists(declared, live *field.Node, path field.Path) []field.Path {
	var differences []field.Path
	declaredByName, liveByName := byName(declared), byName(live)
	liveItems := itemsOf(live)
	matches := func(item *field.Node) func(*field.Node) bool {
		return func(candidate *field.Node) bool { return len(m.compare(item, candidate, path)) == 0 }
	}
	next := 0
	for _, item := range declared.Items {
		name := item.Get("name").Text()
		namesakes := liveByName[name]
		switch {
		case !item.IsObject() && field.Equal(declared, live):
			return nil
		case !item.IsObject():
			return []field.Path{path}
		case name == "":
			// Items mostly keep their order, so the search starts after the last one that was found.
			if found := slices.IndexFunc(liveItems[next:], matches(item)); found >= 0 {
				next += found + 1
			} else if !slices.ContainsFunc(liveItems[:next], matches(item)) {
				return []field.Path{path}
			}
		case slices.ContainsFunc(namesakes, matches(item)):
		case namesakes == nil:
			differences = append(differences, path.Item("name", name))
		case lastOf(declaredByName[name]) == item: // of two items with one name, the last counts
			differences = append(differences, m.compare(item, lastOf(namesakes), path.Item("name", name))...)
		}
	}
	return differences
}

func byName(list *field.Node) map[string][]*field.Node {
	named := map[string][]*field.Node{}
	for _, item := range list.Items {
		name := item.Get("name").Text()
		named[name] = append(named[name], item)
	}
	return named
}

func lastOf(items []*field.Node) *field.Node {
	if len(items) == 0 {
		return nil
	}
	return items[len(items)-1]
}

// emptiedLists finds the lists that the manifest declares as [], and that still have items in the cluster.
// Items that no manager holds were added by a webhook, and do not count.
func (m Manifest) emptiedLists(declared, live *field.Node, path field.Path) []field.Path {
	if len(path) > maxFieldDepth || live.Len() == 0 {
		return nil
	}
	if declared.IsArray() && declared.Len() == 0 && m.mayHaveManager(path) {
		return []field.Path{path}
	}
	var emptied []field.Path
	for name, value := range declared.Members {
		emptied = append(emptied, m.emptiedLists(value, live.Get(name), path.Below(name))...)
	}
	liveByName := byName(live)
	for _, item := range declared.Items {
		if name := item.Get("name").Text(); name != "" {
			emptied = append(emptied, m.emptiedLists(item, lastOf(liveByName[name]), path.Item("name", name))...)
		}
	}
	return emptied
}

// mayHaveManager is also true of a field inside an atomic value, and of a file that was saved without managedFields.
func (m Manifest) mayHaveManager(path field.Path) bool {
	holdsAncestor := func(entry *object.Entry) bool { return entry.Fields().WholeAncestor(path) != nil }
	return len(m.Live.Managed) == 0 || m.Live.HeldBy(path, object.AnyManager) ||
		slices.ContainsFunc(m.Live.Managed, holdsAncestor)
}

var quantityKey = regexp.MustCompile(`(?i)^(limits|requests|overhead|divisor|cpu|memory)$|size|storage`)

// isSame allows for values that are stored in another spelling: 2048Mi as 2Gi, or 60s as 1m0s.
func (m Manifest) isSame(declared, live *field.Node, path field.Path) bool {
	key := path.Name(len(path) - 1)
	isQuantity := slices.ContainsFunc([]string{key, path.Name(len(path) - 2)}, quantityKey.MatchString)
	switch {
	case field.Equal(declared, live), isSameDuration(declared.Text(), live.Text()):
		return true
	case isQuantity && field.SameAmount(declared.Text(), live.Text()):
		return true
	case live == nil && key == "serviceName":
		return declared.Text() == ""
	case live == nil:
		return declared.IsZero() && m.operatorHasRewrittenIt()
	case key == "image" && !m.Live.Ref.IsCustom():
		return isMirrorOf(live.Text(), declared.Text())
	}
	return false
}

func isSameDuration(a, b string) bool {
	first, firstErr := time.ParseDuration(a)
	second, secondErr := time.ParseDuration(b)
	return firstErr == nil && secondErr == nil && first == second
}

// operatorHasRewrittenIt is true if the operator was the last to update the object.
// An update through its Go types drops false, 0 and "".
func (m Manifest) operatorHasRewrittenIt() bool {
	byOthers := m.Live.LastWrite(field.NewPath("spec"), func(manager string) bool { return !m.isOperator(manager) })
	return m.Live.Generation() > 1 && slices.ContainsFunc(m.Live.Managed, func(entry *object.Entry) bool {
		return m.isOperator(entry.Manager) && !entry.IsStatus() && !entry.Time.Before(byOthers)
	})
}

// isMirrorOf is true of an image that a webhook has pinned to a digest, or has moved to another registry.
// mirror.example.com/hub/redis:7 is a mirror of redis:7, and mirror.example.com/valkey:7 is not.
func isMirrorOf(stored, declared string) bool {
	if !workload.MayBeRewritten(declared, stored) {
		return false
	}
	storedHost, storedPath := image.Parse(stored).HostAndPath()
	declaredHost, declaredPath := image.Parse(declared).HostAndPath()
	if storedHost == declaredHost {
		return storedPath == declaredPath
	}
	if declaredHost == "docker.io" {
		return strings.HasSuffix("/"+storedPath, "/"+strings.TrimPrefix(declaredPath, "library/"))
	}
	return storedHost != "docker.io" && strings.HasSuffix(storedPath, "/"+declaredPath)
}
