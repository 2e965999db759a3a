package admission

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
)

func stale(t *testing.T, uid, pod string, copyVersion, storedVersion int) *object.Write {
	t.Helper()
	at := func(version int) *object.Object {
		parsed, err := object.Parse(fmt.Appendf(nil, `{"metadata":{"uid":%q,"resourceVersion":"%d"}}`, uid, version))
		require.NoError(t, err)
		return parsed
	}
	return &object.Write{Old: at(storedVersion), New: at(copyVersion), Sender: object.Sender{User: authenticationv1.UserInfo{
		Username: "operator", Extra: map[string]authenticationv1.ExtraValue{"authentication.kubernetes.io/pod-name": {pod}},
	}}}
}

func testTracker() *tracker {
	return newTracker(config.Thresholds{Window: time.Minute, Loop: 3})
}

func TestOnlyALowerVersionIsStale(t *testing.T) {
	for copyVersion, expected := range map[int]bool{0: false, 9: true, 10: false, 11: false, 100: false} {
		write := stale(t, "a", "", copyVersion, 10)
		require.Equal(t, expected, isStale(write.Old, write.New), copyVersion)
	}
}

func TestRequestsAreCountedNotCalls(t *testing.T) {
	tracker, now := testTracker(), time.Now()
	for stored := 2; stored < 9; stored++ {
		found := tracker.explain(stale(t, "a", "", 1, stored), now)
		require.Len(t, found, 1)
		require.Equal(t, stored > 2, found[0].Repeat)
	}
	require.Len(t, tracker.explain(stale(t, "a", "", 1, 8), now), 1)
	require.Equal(t, finding.ConflictLoop, tracker.explain(stale(t, "a", "", 1, 8), now)[1].Reason)
	require.Len(t, tracker.explain(stale(t, "a", "", 1, 8), now.Add(2*time.Minute)), 1, "old conflicts still count")
}

func TestARestartIsNotTwoReplicas(t *testing.T) {
	tracker := testTracker()
	reason := func(pod string) finding.Reason {
		return tracker.explain(stale(t, "a", pod, 1, 2), time.Now())[0].Reason
	}
	for _, pod := range []string{"old", "old", "new", "new"} {
		require.Equal(t, finding.ConflictUnsettled, reason(pod))
	}
	require.Equal(t, finding.ConflictOtherPod, reason("old"))
}

func TestMemoryIsBounded(t *testing.T) {
	tracker := testTracker()
	for i := range 3 * maxObjects {
		tracker.explain(stale(t, fmt.Sprint(i), "", 1, 2), time.Now())
		tracker.explain(stale(t, "hot", "", 1, 2), time.Now())
	}
	require.Equal(t, maxObjects, tracker.conflicts.Len())
	hot, _ := tracker.conflicts.Get("hot")
	require.Len(t, hot, writesPerObject)
}
