package admission

import (
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
)

const (
	// maxObjects bounds each of the tracker's memories.
	maxObjects      = 1024
	writesPerObject = 4
	// retryGap is how soon the API server repeats a call for one client request.
	retryGap = time.Second
)

// tracker remembers recent writes and conflicts of the most recently active objects.
type tracker struct {
	settings config.Thresholds

	mu          sync.Mutex
	writes      *simplelru.LRU[string, []pastWrite]
	conflicts   *simplelru.LRU[string, []staleWrite]
	tugs        *simplelru.LRU[tugKey, []takeBack]
	fieldWrites *simplelru.LRU[tugKey, []fieldWrite]
}

func newTracker(settings config.Thresholds) *tracker {
	return &tracker{
		settings:    settings,
		writes:      newMemory[string, []pastWrite](),
		conflicts:   newMemory[string, []staleWrite](),
		tugs:        newMemory[tugKey, []takeBack](),
		fieldWrites: newMemory[tugKey, []fieldWrite](),
	}
}

func newMemory[K comparable, V any]() *simplelru.LRU[K, V] {
	memory, _ := simplelru.NewLRU[K, V](maxObjects, nil) // fails only for a size below one
	return memory
}

// remember notes an admitted write to a workload, as evidence for later conflicts.
func (t *tracker) remember(target object.Ref, write pastWrite) {
	t.mu.Lock()
	defer t.mu.Unlock()
	earlier, _ := t.writes.Get(target.UID)
	t.writes.Add(target.UID, appendRecent(earlier, write, writesPerObject))
}

func (t *tracker) writesTo(target object.Ref) []pastWrite {
	t.mu.Lock()
	defer t.mu.Unlock()
	past, _ := t.writes.Get(target.UID)
	return past
}

// appendRecent keeps the last n values, in a new slice so that readers need no lock.
func appendRecent[T any](values []T, value T, n int) []T {
	return slices.Concat(values[max(len(values)-n+1, 0):], []T{value})
}

// explain diagnoses a stale write, and reports a loop if the write is one of many.
func (t *tracker) explain(write *object.Write, now time.Time) []finding.Finding {
	found := conflict{write: write, manager: write.Manager().Name}.diagnose(t.writesTo(write.Old.Ref))
	recent, repeat := t.noteStale(write, found.Reason == finding.ConflictStatusOnly, now)
	if found.Reason == finding.ConflictOwnWrite || found.Reason == finding.ConflictUnsettled {
		if pod := alternatingPod(recent); pod != "" {
			found = otherPod(pod, write.Pod())
		}
	}
	found.NoEvent, found.Repeat = true, repeat // healthy operators conflict now and then
	if len(recent) < t.settings.Loop || repeat || write.DryRun {
		return []finding.Finding{found}
	}
	const format = "%d or more writes to this object conflicted within %s"
	loop := findingf(finding.ConflictLoop, format, t.settings.Loop, t.settings.Window)
	loop.Note = "latest " + found.Message
	return []finding.Finding{found, loop}
}

type staleWrite struct {
	at                         time.Time
	user, pod                  string
	copyVersion, storedVersion uint64
	// stored is the stored object at that time.
	stored                     fingerprint
	statusOnly, changesNothing bool
}

// noteStale returns the object's conflicts that count towards a loop, this one last,
// and whether this call is the API server's own retry of an earlier one.
func (t *tracker) noteStale(write *object.Write, statusOnly bool, now time.Time) (recent []staleWrite, repeat bool) {
	this := staleWrite{
		at: now, user: finding.Name(write.User.Username), pod: finding.Name(write.Pod()),
		copyVersion: write.New.Version(), storedVersion: write.Old.Version(), stored: fingerprintOf(write.Old),
		statusOnly: statusOnly, changesNothing: len(write.Changes) == 0,
	}
	uid := write.Old.Ref.UID
	t.mu.Lock()
	defer t.mu.Unlock()
	recent, _ = t.conflicts.Get(uid)
	recent = slices.DeleteFunc(slices.Clone(recent), func(s staleWrite) bool { return now.Sub(s.at) > t.settings.Window })
	// The API server calls again for one request only after it has read a newer object.
	earlier := slices.IndexFunc(recent, func(s staleWrite) bool {
		isSameWrite := s.user == this.user && s.pod == this.pod && s.copyVersion == this.copyVersion
		return isSameWrite && s.storedVersion < this.storedVersion && now.Sub(s.at) < retryGap
	})
	if earlier >= 0 {
		recent = slices.Delete(recent, earlier, earlier+1)
	}
	// A conflict with status alone stops counting once a write has landed, or if its write had nothing to change.
	recent = slices.DeleteFunc(recent, func(s staleWrite) bool {
		lostNothing := s.changesNothing || s.stored != this.stored
		return s.statusOnly && lostNothing
	})
	recent = appendRecent(recent, this, max(t.settings.Loop, writesPerObject))
	if !write.DryRun {
		t.conflicts.Add(uid, recent)
	}
	return recent, earlier >= 0
}

// alternatingPod returns another pod of the latest writer's ServiceAccount that takes turns with the writer.
// Conflicts by the pods a, b, a give b. Conflicts by a, a, b give "", as that may be a restart.
func alternatingPod(recent []staleWrite) string {
	latest, other := recent[len(recent)-1], ""
	for _, earlier := range slices.Backward(recent) {
		switch {
		case earlier.user != latest.user || earlier.pod == "" || latest.pod == "":
		case earlier.pod != latest.pod:
			other = earlier.pod
		case other != "":
			return other
		}
	}
	return ""
}
