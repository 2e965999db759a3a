package chain_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
)

const beingDeleted = "metadata: {deletionTimestamp: '2030-01-01T00:00:00Z'}"

// unanswered starts the guard, and makes a change to generation 2 that the operator never answers.
func unanswered(s *shop) {
	s.editSet()
	s.startGuard()
	s.change("tuning", "fast")
	s.becomes(chain.Unconfirmed)
}

func TestWhatAnAcceptanceClears(t *testing.T) {
	accepted := func(s *shop) {
		s.accept(2)
		s.is(chain.Applied, "dev has accepted generation 2")
	}
	inShop(t, map[string]func(*shop){
		"the latest change, and the history says who did it": func(s *shop) {
			unanswered(s)
			accepted(s)
			require.Equal(s.t, "dev", s.record.Status.Changes[0].AcceptedBy)
		},
		"no generation that is yet to come": func(s *shop) {
			unanswered(s)
			s.accept(3)
			s.is(chain.Unconfirmed)
		},
		"a failure of that time": func(s *shop) {
			unanswered(s)
			s.patchOwner(readyFalse)
			accepted(s)
		},
		"a workload that was missing then, but no deletion of the owner": func(s *shop) {
			unanswered(s)
			s.set = ""
			accepted(s)
			s.patchOwner(beingDeleted)
			s.is(chain.Missing, "being deleted")
		},
		"no workload that goes later": func(s *shop) {
			unanswered(s)
			accepted(s)
			s.set = ""
			s.is(chain.Missing)
		},
		"no later failure, unless it is taken back and given again": func(s *shop) {
			unanswered(s)
			accepted(s)
			s.patchOwner(readyFalse)
			s.is(chain.Failing)
			s.record.Annotations = nil
			s.assess()
			require.Zero(s.t, s.record.Status.Acceptance)
			accepted(s)
		},
	})
}

func TestWhenAnAcceptanceIsOffered(t *testing.T) {
	isOffered := func(s *shop, state chain.State) bool { return s.is(state).Record.Name != "" }
	rows := map[string]func(*shop){}
	for name, row := range map[string]struct {
		then  func(*shop)
		state chain.State
	}{
		"not once all is done":           {func(s *shop) { s.writeSet() }, chain.Applied},
		"not under a pause":              {func(s *shop) { s.patchOwner("spec: {paused: true}") }, chain.Paused},
		"not for a missing right":        {func(s *shop) { s.errs["Deployment"] = chain.ErrWithheld }, chain.Unconfirmed},
		"not for a failed read":          {func(s *shop) { s.errs["Deployment"] = errUnavailable }, chain.Unconfirmed},
		"not while pods roll":            {func(s *shop) { s.patchSet(midRollout) }, chain.Unconfirmed},
		"not within the settle time":     {func(s *shop) { s.change("image", "example/db:2") }, chain.Pending},
		"not while the owner is deleted": {func(s *shop) { s.patchOwner(beingDeleted) }, chain.Missing},
		"not a second time": {func(s *shop) {
			s.accept(2)
			s.assess()
			s.patchOwner(readyFalse)
		}, chain.Failing},
	} {
		rows[name] = func(s *shop) {
			unanswered(s)
			s.record.Name = "db.store.example.com"
			require.True(s.t, isOffered(s, chain.Unconfirmed))
			row.then(s)
			require.False(s.t, isOffered(s, row.state))
		}
	}
	inShop(t, rows)
}
