package admission

import (
	"fmt"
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

// Tracker remembers recent writes and conflicts of the most recently active objects.
type Tracker struct {
	settings config.Thresholds

	mu          sync.Mutex
	writes      *simplelru.LRU[string, []Seen]
	conflicts   *simplelru.LRU[string, []staleWrite]
	tugs        *simplelru.LRU[tugKey, []takeBack]
	fieldWrites *simplelru.LRU[tugKey, []fieldWrite]
}

// NewTracker returns an empty tracker.
func NewTracker(settings config.Thresholds) *Tracker {
	return &Tracker{
		settings:    settings,
		writes:      newMemory[string, []Seen](),
		conflicts:   newMemory[string, []staleWrite](),
		tugs:        newMemory[tugKey, []takeBack](),
		fieldWrites: newMemory[tugKey, []fieldWrite](),
	}
}

func newMemory[K comparable, V any]() *simplelru.LRU[K, V] {
	memory, _ := simplelru.NewLRU[K, V](maxObjects, nil) // fails only for a size below one
	return memory
}

type staleWrite struct {
	at                         time.Time
	user, pod                  string
	copyVersion, storedVersion uint64
	// harmless marks a conflict with status alone, and stored is the rest of the object at that time.
	harmless bool
	stored   Fingerprint
	// idle marks a write that would have changed nothing.
	idle bool
}

// Saw notes an admitted write to a set, as evidence for later conflicts.
func (t *Tracker) Saw(set object.Ref, seen Seen) {
	t.mu.Lock()
	defer t.mu.Unlock()
	earlier, _ := t.writes.Get(set.UID)
	t.writes.Add(set.UID, appendRecent(earlier, seen, writesPerObject))
}

func (t *Tracker) writesTo(set object.Ref) []Seen {
	t.mu.Lock()
	defer t.mu.Unlock()
	seen, _ := t.writes.Get(set.UID)
	return seen
}

// appendRecent keeps the last n values, in a new slice so that readers need no lock.
func appendRecent[T any](values []T, value T, n int) []T {
	return slices.Concat(values[max(len(values)-n+1, 0):], []T{value})
}

// Explain diagnoses a stale write, and reports a loop if it is one of many.
func (t *Tracker) Explain(write *object.Write, now time.Time) []finding.Finding {
	found := DiagnoseConflict(write, t.writesTo(write.Old.Ref))
	recent, repeat := t.noteStale(write, found.Reason == finding.ConflictStatusOnly, now)
	if found.Reason == finding.ConflictOwnWrite || found.Reason == finding.ConflictUnsettled {
		if pod := alternatingPod(recent); pod != "" {
			found = OtherPod(pod, write.Pod())
		}
	}
	found.NoEvent, found.Repeat = true, repeat // healthy operators conflict now and then
	if len(recent) < t.settings.Loop || repeat || write.DryRun {
		return []finding.Finding{found}
	}
	loop := finding.New(finding.ConflictLoop, fmt.Sprintf("%d or more writes to this object conflicted within %s", t.settings.Loop, t.settings.Window))
	loop.Note = "latest " + found.Message
	return []finding.Finding{found, loop}
}

func (t *Tracker) noteStale(write *object.Write, harmless bool, now time.Time) (recent []staleWrite, repeat bool) {
	this := staleWrite{
		at: now, user: finding.Name(write.User.Username), pod: finding.Name(write.Pod()), copyVersion: write.New.Version(), storedVersion: write.Old.Version(),
		harmless: harmless, stored: FingerprintOf(write.Old), idle: len(write.Changes) == 0,
	}
	uid := write.Old.Ref.UID
	t.mu.Lock()
	defer t.mu.Unlock()
	recent, _ = t.conflicts.Get(uid)
	recent = slices.DeleteFunc(slices.Clone(recent), func(s staleWrite) bool { return now.Sub(s.at) > t.settings.Window })
	// The server calls again for one request only after it has read a newer object.
	earlier := slices.IndexFunc(recent, func(s staleWrite) bool {
		return s.user == this.user && s.pod == this.pod && s.copyVersion == this.copyVersion &&
			s.storedVersion < this.storedVersion && now.Sub(s.at) < retryGap
	})
	if earlier >= 0 {
		recent = slices.Delete(recent, earlier, earlier+1)
	}
	// A conflict with status counts only while its write has not landed. One that changes nothing loses nothing.
	recent = slices.DeleteFunc(recent, func(s staleWrite) bool { return s.harmless && (s.idle || s.stored != this.stored) })
	recent = appendRecent(recent, this, max(t.settings.Loop, writesPerObject))
	if !write.DryRun {
		t.conflicts.Add(uid, recent)
	}
	return recent, earlier >= 0
}

// alternatingPod returns a pod of the latest writer's ServiceAccount that
// conflicted between two of the latest writer's own conflicts. One pod
// following another proves nothing: that is a restart.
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
