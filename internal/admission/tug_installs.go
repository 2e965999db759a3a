package admission

import (
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// fieldWrite is one write of a field by an operator.
type fieldWrite struct {
	at         time.Time
	generation int64
	user       string
	value      workload.Digest
}

// rivalInstalls reports two installs of one operator that keep putting their own value back, as when one
// writes the image db:1, the other db:2, and the first db:1 again, over and over.
// The installs share a field manager, so only the authenticated user tells them apart.
func (t *tracker) rivalInstalls(write *object.Write, now time.Time) []finding.Finding {
	var contested []field.Change
	var rival string
	for _, change := range write.Changes[:min(len(write.Changes), maxTugFields)] {
		if !change.Path.Under("spec") {
			continue
		}
		this := fieldWrite{now, write.Old.Generation(), write.User.Username, workload.DigestOf(change.New)}
		if other := t.noteFieldWrite(tugKey{uid: write.Old.Ref.UID, path: finding.Path(change.Path)}, this); other != "" {
			contested, rival = append(contested, change), other
		}
	}
	if contested == nil {
		return nil
	}
	users := []string{finding.ShortUser(write.User.Username), finding.ShortUser(rival)}
	slices.Sort(users)
	const format = "%s and %s keep undoing each other, as two installs of one operator would: tug of war over %s"
	found := findingf(finding.TugOfWar, format, users[0], users[1], finding.List(contested[:1]))
	return []finding.Finding{found.About(contested)}
}

// noteFieldWrite returns the other user once this one has put the same value back often enough, or "".
func (t *tracker) noteFieldWrite(key tugKey, this fieldWrite) (rival string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	writes, _ := t.fieldWrites.Get(key)
	// The API server may call several times for one write.
	writes = slices.DeleteFunc(writes, func(earlier fieldWrite) bool {
		return this.at.Sub(earlier.at) > t.settings.Window || earlier.generation == this.generation
	})
	writes = appendRecent(writes, this, 2*t.settings.TugOfWar)
	t.fieldWrites.Add(key, writes)

	takenBack := 0
	for i := 1; i < len(writes); i++ {
		if before := writes[i-1]; writes[i].user == this.user && writes[i].value == this.value && before.user != this.user {
			takenBack, rival = takenBack+1, before.user
		}
	}
	if takenBack < t.settings.TugOfWar {
		return ""
	}
	return rival
}
