package owner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/test/apistub"
)

// statusCase is the members of the status of an owner at generation 2, and all that is read from them.
type statusCase struct{ status, want string }

const ignoring = "ignoredStatus: [ignoredState, Ignored, ignored, part.phase]"

func (c statusCase) parse(t *testing.T) (*object.Object, *config.Profile) {
	t.Helper()
	profile := parseProfile(t, ignoring)
	return parse(t, apistub.Owner("Store", "app", "metadata: {generation: 2}", "status: {"+c.status+"}")), &profile
}

func describeStatus(read owner.Owner) string {
	var said []string
	note := func(meaning string, conditions []owner.Condition) {
		for _, condition := range conditions {
			said = append(said, meaning+" "+condition.String())
		}
	}
	if read.SaysDone {
		said = append(said, "done")
	}
	note("failing", read.Failing)
	note("at work", read.AtWork)
	note("outweighed", read.Outweighed)
	note("also", read.OtherFalse)
	if read.Unobserved() {
		said = append(said, "unobserved")
	}
	return strings.Join(said, ", ")
}

func checkStatuses(t *testing.T, cases map[string]statusCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, describeStatus(owner.Read(c.parse(t)))) })
	}
}

func TestWhatAPhaseSays(t *testing.T) {
	checkStatuses(t, map[string]statusCase{
		"done":                          {"phase: Running", "done"},
		"done in several words":         {"phase: Cluster in healthy state", "done"},
		"no errors":                     {"status: No errors", "done"},
		"a bare no":                     {"status: 'No'", "at work status=No"},
		"no leader":                     {"status: No leader", "at work status=No leader"},
		"a long sentence":               {"phase: Moving the old primary once ready", "at work phase=Moving the old primary once ready"},
		"not yet":                       {"phase: NotReady", "at work phase=NotReady"},
		"a failure that ends well":      {"phase: FailedButRunning", "failing phase=FailedButRunning"},
		"any other word":                {"clusterState: Sleeping", "at work clusterState=Sleeping"},
		"the last of its messages":      {"phase: Failed, message: [old, new]", "failing phase=Failed: new"},
		"no phase":                      {"leader: Failed, state: 3, status: ''", ""},
		"green":                         {"health: green", "done"},
		"yellow":                        {"clusterPhase: Running, health: yellow", "done"},
		"red":                           {"health: red", "failing health=red"},
		"another word for health":       {"healthStatus: Degraded", "failing healthStatus=Degraded"},
		"a colour that is no health":    {"colour: red", ""},
		"a backup's":                    {"backupPhase: Failed, restore: {phase: Failed}", ""},
		"a feature beside a phase":      {"phase: Running, tlsState: Disabled", "done"},
		"a feature beside a state":      {"state: Running, tlsState: Disabled", "done"},
		"a feature beside a status":     {"status: Running, tlsState: Disabled", "done"},
		"a state beside no real phase":  {"phase: '', backupPhase: Done, leader: a, tlsState: Disabled", "at work tlsState=Disabled"},
		"a second status is no feature": {"phase: Running, updateStatus: Pending", "done, at work updateStatus=Pending"},
		"a component's":                 {"parts: [{be: {phase: Starting, state: Failed}}]", "at work parts.be.phase=Starting"},
		"a backup's, further down":      {"parts: {lastBackup: {phase: Failed}}", ""},
		"one in a history":              {"history: [{phase: Failed}]", ""},
		"one that lies too deep":        {"a: {b: {c: {d: {e: {f: {phase: Failed}}}}}}", ""},
		"those that a profile ignores":  {"ignoredState: Failed, ignored: {phase: Failed}, part: {phase: Failed}", ""},
	})
}

func TestWhatAConditionSays(t *testing.T) {
	// Each condition is TYPE=STATUS, and may go on with further members.
	conditions := func(all ...string) string {
		for i, condition := range all {
			kind, rest, _ := strings.Cut(condition, "=")
			status, members, _ := strings.Cut(rest, " ")
			all[i] = fmt.Sprintf("{type: %s, status: '%s', %s}", kind, status, members)
		}
		return "conditions: [" + strings.Join(all, ", ") + "]"
	}
	const (
		early, late  = " lastTransitionTime: '2030-01-01T00:00:00Z'", " lastTransitionTime: '2030-01-02T00:00:00Z'"
		stale, fresh = " observedGeneration: 1", " observedGeneration: 2"
	)
	checkStatuses(t, map[string]statusCase{
		"ready":                         {conditions("PodsReady=True"), "done"},
		"after an abbreviation":         {conditions("DBReady=False"), "failing DBReady=False"},
		"not ready":                     {conditions("Synced=False" + fresh), "failing Synced=False"},
		"unknown":                       {conditions("Ready=Unknown", "NotReady=Unknown"), "at work Ready=Unknown, at work NotReady=Unknown"},
		"negated and false":             {conditions("NotReady=False"), "done"},
		"negated and true":              {conditions("NotReady=True"), "failing NotReady=True"},
		"not ready, and out of date":    {conditions("Ready=False" + stale), "at work Ready=False, unobserved"},
		"a failure that is out of date": {"observedGeneration: 2, " + conditions("Error=True"+stale), ""},
		"another generation":            {"observedGeneration: 1", "unobserved"},
		"a hash for a generation":       {"observedGeneration: abc", ""},
		"unknown, and of no meaning":    {conditions("Quorum=Unknown"), ""},
		"a backup's":                    {conditions("BackupSucceeded=False"), ""},
		"one that a profile ignores":    {conditions("Ignored=False message: x"), ""},
		"stalled, though out of date":   {"observedGeneration: 2, " + conditions("Stalled=True"+stale), "failing Stalled=True"},
		"reconciling beside ready":      {conditions("Reconciling=True"+early, "Ready=True"+late), "done, at work Reconciling=True"},
		"neither stalled nor at work":   {conditions("Stalled=False message: x", "Reconciling=False", "Upgrading=False message: x", "Running=False"), ""},
		"an incomplete reconciliation":  {conditions("ReconciliationComplete=False"), "at work ReconciliationComplete=False"},
		"a complete one":                {conditions("ReconciliationComplete=True"), "done"},
		"other false ones":              {conditions("ScanComplete=False", "ReconcilePaused=False", "Quorum=False message: lost", "Leader=True message: a"), "also Quorum=False: lost"},
		"a failure":                     {conditions("Error=True"), "failing Error=True"},
		"no failure":                    {conditions("NoClusterErrors=True"), ""},
		"a failure since ready":         {conditions("Ready=True"+early, "Error=True"+late), "done, failing Error=True"},
		"a failure before ready":        {conditions("Ready=True"+late, "Error=True"+early), "done"},
		"a failure before not ready":    {conditions("Ready=False"+late, "Error=True"+early), "failing Ready=False, failing Error=True"},
		"degraded before ready":         {conditions("Ready=True"+late, "Degraded=True"+early), "done, failing Degraded=True"},
		"a failure beside its success":  {conditions("ReconcileFailed=True", "ReconcileSuccess=True"), "done, outweighed ReconcileFailed=True"},
		"beside a false success":        {conditions("ReconcileFailed=True", "ReconcileSuccess=False"), "failing ReconcileFailed=True, failing ReconcileSuccess=False"},
		"beside another's success":      {conditions("ReconcileFailed=True", "UpgradeSuccess=True"), "done, failing ReconcileFailed=True"},
		"a failure of no subject":       {conditions("Failed=True", "Succeeded=True"), "done, failing Failed=True"},
		"at work":                       {conditions("Upgrading=True"), "at work Upgrading=True"},
		"at work since available":       {conditions("Upgrading=True"+late, "Available=True"+early), "done, at work Upgrading=True"},
		"at work before ready":          {conditions("Upgrading=True"+early, "Ready=True"+late), "done"},
		"a history, oldest first":       {conditions("Ready=True"+early, "Ready=False"+late), "failing Ready=False"},
		"a history, newest first":       {conditions("Ready=False"+late, "Ready=True"+early), "failing Ready=False"},
	})
}

func TestTroubleThatARolloutCausesToo(t *testing.T) {
	plain, failsWhileRolling := parseProfile(t, ""), parseProfile(t, "failsWhileRolling: true")
	for kind, want := range map[string]bool{"Ready": true, "Degraded": true, "health": true, "phase": false, "Error": false} {
		condition := owner.Condition{Type: kind}
		assert.Equal(t, want, condition.MayPass(&plain), kind)
		assert.Equal(t, want || kind == "phase", condition.MayPass(&failsWhileRolling), kind)
	}
}

func TestABriefConditionHasNoFreeText(t *testing.T) {
	assert.Equal(t, "Ready=False (NoQuorum)", owner.Condition{Type: "Ready", Status: "False", Reason: "NoQuorum", Message: "x"}.Brief())
	assert.Equal(t, "a condition", owner.Condition{Type: "a b", Status: "a b", Reason: "a b"}.Brief())
}
