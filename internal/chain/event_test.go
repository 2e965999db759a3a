package chain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

func TestWhichRefusalStands(t *testing.T) {
	now := time.Now()
	event := func(reason finding.Reason, age time.Duration) chain.Event {
		return chain.Event{Source: finding.EventSource, Reason: reason, Time: now.Add(-age)}
	}
	refusal, attempt := event(finding.UpdateRefused, time.Minute), event(finding.FieldImmutable, time.Minute)
	foreign := refusal
	foreign.Source = "another"
	owned, unowned := &workload.Workload{}, &workload.Workload{}
	owned.Owner = &config.OwnerRef{}
	for name, row := range map[string]struct {
		of     *workload.Workload
		events []chain.Event
		stands *chain.Event
	}{
		"the latest":                      {owned, []chain.Event{event(finding.UpdateRefused, 3*time.Minute), refusal, event(finding.UpdateRefused, 2*time.Minute)}, &refusal},
		"none from before the change":     {owned, []chain.Event{event(finding.UpdateRefused, 2*time.Hour)}, nil},
		"none from another source":        {owned, []chain.Event{foreign}, nil},
		"a person's, on a set of theirs":  {unowned, []chain.Event{attempt}, &attempt},
		"not on an operator's":            {owned, []chain.Event{attempt}, nil},
		"no Event that has another cause": {unowned, []chain.Event{event(finding.EditDenied, time.Minute)}, nil},
	} {
		require.Equal(t, row.stands, chain.StandingRefusal(row.of, row.events, now.Add(-time.Hour)), name)
	}
}

func TestWhenAPodCouldNotBeCreated(t *testing.T) {
	failure := func(s *shop, reason finding.Reason, age time.Duration) string {
		s.around.Events = []chain.Event{
			{Reason: reason, Time: time.Now().Add(-age)}, {Reason: "FailedCreate", Message: "exceeded quota", Time: time.Now().Add(-time.Minute)},
		}
		return s.assess().Children[0].Workload.Evidence.FailedCreate
	}
	inShop(t, map[string]func(*shop){
		"until a pod is created": func(s *shop) {
			require.Equal(s.t, "exceeded quota", failure(s, "SuccessfulCreate", time.Hour))
			require.Equal(s.t, "exceeded quota", failure(s, "SuccessfulDelete", 0))
			require.Empty(s.t, failure(s, "SuccessfulCreate", 0))
		},
	})
}

func TestAnEventWithoutAnnotationsNamesNoGeneration(t *testing.T) {
	stored, err := object.Parse([]byte(`{"apiVersion": "v1", "kind": "Event", "metadata": {"name": "db.1"}}`))
	require.NoError(t, err)
	require.Nil(t, chain.ReadEvent(stored).RefusedAt)
}
