package record_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/test/apistub"
	"github.com/stsguard/stsguard/test/keeper"
)

var store = object.Ref{APIVersion: "example.com/v1", Kind: "Store", Namespace: "shop", Name: "db"}

const (
	twoTolerations = "tolerations: [{key: a}, {key: b}]"
	password       = "env: [{name: PASSWORD, value: hunter2}]"
)

// shop is an owner with one set, whose rollouts take no time. Its operator reports generations.
type shop struct {
	*keeper.Keeper
	t               *testing.T
	api             *apistub.Server
	owner, set, pod string
	siblings        []string
	stop            func()
}

func container(members string) string {
	return "containers: [{name: db, image: 'example/db:1', " + members + "}]"
}

func podSpec(members string) string { return "spec: {template: {spec: {" + members + "}}}" }

func inShop(t *testing.T, ownerPatch, setPatch string, play func(*shop)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &shop{t: t, pod: apistub.Pod("db")}
		s.owner = apistub.Owner("Store", "db", "{spec: {"+twoTolerations+", "+password+"}, status: {observedGeneration: 1}}", ownerPatch)
		s.set = apistub.Set("db", apistub.OwnedBy("Store", "db"), podSpec(twoTolerations+", "+container(password)), setPatch)
		s.api = apistub.NewInMemory(t, s.owner, s.set, s.pod)
		s.Keeper = keeper.New(t, s.api, store)
		s.start()
		defer func() { s.stop() }()
		s.is("Complete")
		play(s)
	})
}

func (s *shop) start() { s.stop = s.Lead(time.Millisecond) }

func (s *shop) parse(document string) *object.Object {
	parsed, err := object.Parse([]byte(document))
	require.NoError(s.t, err)
	return parsed
}

func (s *shop) store() {
	s.api.Replace(append([]string{s.owner, s.set, s.pod}, s.siblings...)...)
	time.Sleep(2 * time.Second)
}

// changeUnseen stores a change that the webhook misses. Only one that sets something moves its manager's time.
func (s *shop) changeUnseen(spec string) {
	next := fmt.Sprintf("metadata: {generation: %d}", s.parse(s.owner).Generation()+1)
	written := apistub.Changed(0)
	if strings.Contains(spec, "null") || spec == "tolerations: [{key: a}]" {
		written = ""
	}
	s.owner = apistub.With(s.owner, written, next, "spec: {"+spec+"}")
}

func (s *shop) change(spec string) {
	old := s.parse(s.owner)
	s.changeUnseen(spec)
	s.Admit(old, s.parse(s.owner))
	require.False(s.t, s.IsReady(), "the webhook marks it before the change is stored")
	s.store()
}

func (s *shop) observe() {
	s.owner = apistub.With(s.owner, fmt.Sprintf("status: {observedGeneration: %d}", s.parse(s.owner).Generation()))
	s.store()
}

// writeSet leaves the operator's time as it was, as a pure removal does.
func (s *shop) writeSet(patches ...string) {
	next := fmt.Sprintf("{metadata: {generation: %[1]d}, status: {observedGeneration: %[1]d}}", s.parse(s.set).Generation()+1)
	s.set = apistub.With(s.set, append(patches, next)...)
	s.store()
}

func (s *shop) roll(members string) {
	s.pod = apistub.With(s.pod, fmt.Sprintf("metadata: {creationTimestamp: %q}", apistub.Ago(0)))
	s.writeSet(podSpec(members), strings.ReplaceAll(apistub.OwnedBy("Store", "db"), apistub.AnHourAgo(), apistub.Ago(0)))
}

func (s *shop) patchRecord(patch string, subresource ...string) {
	body := apistub.With("{}", patch)
	require.NoError(s.t, s.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath("/apis", rolloutcheck.APIVersion).Namespace("shop").
		Resource("rolloutchecks").Name("db.store.example.com").SubResource(subresource...).Body([]byte(body)).Do(s.t.Context()).Error())
	s.store()
}

func (s *shop) assess() *chain.Node {
	return chain.Assess(s.t.Context(), s.Live("shop"), chain.Target{Ref: store}, chain.Options{Settings: s.Settings, Settle: chain.DefaultSettle})
}

// is waits out the settle time, and holds that the check and the commands agree.
func (s *shop) is(reason string, says ...string) {
	s.t.Helper()
	time.Sleep(time.Minute)
	ready := meta.FindStatusCondition(s.Record().Status.Conditions, rolloutcheck.Ready)
	require.NotNil(s.t, ready)
	require.Equal(s.t, reason, ready.Reason, ready.Message)
	require.True(s.t, strings.HasPrefix(ready.Message, reason+": "), ready.Message)
	for _, part := range says {
		require.Contains(s.t, ready.Message, part)
	}
	require.Equal(s.t, reason == "Complete", s.IsReady())
	require.Equal(s.t, reason == "Complete", s.assess().Done, s.assess().Summary)
	stored, _ := json.Marshal(s.Record())
	require.NotContains(s.t, string(stored), "hunter2")
}

func TestAnIgnoredRemovalStaysOpen(t *testing.T) {
	for name, then := range map[string]func(*shop){
		"by itself":                 func(*shop) {},
		"after an unrelated change": func(s *shop) { s.change("tuning: fast"); s.observe(); s.roll("priorityClassName: high") },
		"after another write":       func(s *shop) { s.roll("priorityClassName: high") },
		"after a restart":           func(s *shop) { s.stop(); s.start() },
	} {
		for _, removal := range []string{"tolerations: null", "tolerations: [{key: a}]", "env: null"} {
			t.Run(name+"/"+removal, func(t *testing.T) {
				inShop(t, "", "", func(s *shop) {
					s.change(removal)
					s.observe()
					then(s)
					field, _, _ := strings.Cut(removal, ":")
					s.is("OwnerUnconfirmed", "spec."+field)
					require.Empty(t, s.Record().Status.Alarm, "what is unconfirmed raises no alarm")
				})
			})
		}
	}
}

func TestARemovalWhileTheGuardWasDown(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		s.stop()
		s.changeUnseen("tolerations: null")
		s.observe()
		time.Sleep(time.Hour)
		require.True(t, s.IsReady(), "a dead server leaves its verdict standing")
		require.False(t, s.assess().Done, "the commands compare the ties themselves")
		s.start()
		s.is("OwnerUnconfirmed", "spec.tolerations")
		s.writeSet(podSpec("tolerations: null"))
		s.is("Complete")
	})
}

func TestWhatClosesARemoval(t *testing.T) {
	const noGenerations = "status: null"
	restarted := `metadata: {managedFields: [{manager: kubectl-rollout, fieldsV1: {"f:spec": {"f:template": {"f:metadata": {"f:annotations": {"f:a": {}}}}}}},
		{manager: operator, time: '1999-01-01T00:00:00Z', fieldsV1: {"f:metadata": {"f:ownerReferences": {'k:{"uid":"Store-db"}': {}}}, "f:spec": {"f:replicas": {}}}}]}`
	for name, row := range map[string]struct {
		set   string
		close func(*shop)
	}{
		"the operator takes it out":   {"", func(s *shop) { s.writeSet(podSpec("tolerations: null")) }},
		"the same in a restarted set": {restarted, func(s *shop) { s.writeSet(podSpec("tolerations: null")) }},
		"it leaves one of its own":    {"", func(s *shop) { s.roll("tolerations: [{key: own}]") }},
		"a revert, with no write":     {"", func(s *shop) { s.change(twoTolerations) }},
		"a person accepts the change": {"", func(s *shop) { s.patchRecord("metadata: {annotations: {stsguard.io/accepted-generation: '2'}}") }},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, noGenerations, row.set, func(s *shop) {
				s.change("tolerations: null")
				s.is("OwnerUnconfirmed")
				row.close(s)
				s.is("Complete")
				s.stop()
				s.start()
				s.is("Complete")
				require.True(t, s.Record().Status.Changes[0].Landed)
			})
		})
	}
}

func TestAnotherWritersEditShowsNothingOfAStoppedOperator(t *testing.T) {
	inShop(t, "status: null", "", func(s *shop) {
		s.change("tolerations: null")
		s.writeSet(podSpec(container("env: [{name: PASSWORD, value: hunter2}, {name: DEBUG, value: a}]")))
		s.writeSet(podSpec(container(password)))
		s.is("OwnerUnconfirmed")
	})
}

func TestASettingThatWasAddedInMidRolloutIsTiedToo(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		s.change("nodeSelector: {disk: ssd}")
		s.observe()
		s.set = apistub.With(s.set, "status: {readyReplicas: 0}")
		s.roll("nodeSelector: {disk: ssd}")
		s.change("nodeSelector: null")
		s.set = apistub.With(s.set, "status: {readyReplicas: 1}")
		s.observe()
		s.is("OwnerUnconfirmed", "spec.nodeSelector")
	})
}

func TestARefusedUpdateStaysOpen(t *testing.T) {
	refuse := func(s *shop) {
		s.change("serviceName: other")
		s.observe()
		s.patchRecord(fmt.Sprintf("status: {refusals: {set-db: {generation: 1, time: %q}}}", apistub.Ago(0)), "status")
		s.is("OwnerFailing", "refused")
		require.Equal(t, "Failing", s.Record().Status.Alarm.State)
	}
	inShop(t, "", "", func(s *shop) {
		refuse(s)
		s.change("tuning: fast")
		s.observe()
		s.is("OwnerFailing", "refused")
		s.roll("priorityClassName: high")
		s.is("Complete")
		require.Empty(t, s.Record().Status.Refusals)
	})
	inShop(t, "", "", func(s *shop) {
		refuse(s)
		s.change("serviceName: null")
		s.observe()
		s.is("Complete")
	})
}

func TestAnAcceptanceIsOfOneGenerationAndOfNoRollout(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		s.owner = apistub.With(s.owner, "status: {phase: Failed, message: hunter2}")
		s.change("tuning: fast")
		s.is("OwnerFailing")
		require.Equal(t, "db.store.example.com", s.assess().Verdict.Record.Name)

		s.patchRecord("metadata: {annotations: {stsguard.io/accepted-generation: '2', stsguard.io/accepted-by: ada}}")
		s.is("Complete")
		require.Equal(t, "ada", s.Record().Status.Changes[0].AcceptedBy)
		s.writeSet("{spec: {updateStrategy: {rollingUpdate: {partition: 1}}}, status: {updatedReplicas: 0, updateRevision: b}}")
		s.is("PartitionHolds")
		s.change("tuning: slow")
		s.is("OwnerFailing")
	})
}

func TestAnAcceptanceCoversNoLaterFault(t *testing.T) {
	const accept = "metadata: {annotations: {stsguard.io/accepted-generation: '2'}}"
	inShop(t, "", "", func(s *shop) {
		s.change("tuning: fast")
		s.is("OwnerNotApplied")
		s.patchRecord(accept)
		s.is("Complete")

		s.api.Replace(s.owner)
		require.Equal(t, chain.Missing, s.assess().Verdict.State)
		s.store()
		s.is("Complete")

		s.owner = apistub.With(s.owner, "status: {phase: Failed}")
		s.store()
		s.is("OwnerFailing")
		require.Empty(t, s.assess().Verdict.Record, "the printed command would change nothing")
		s.patchRecord("metadata: {annotations: {stsguard.io/accepted-generation: ''}}")
		s.patchRecord(accept)
		s.is("Complete")
	})
}

func TestScanListsAnOwnerThatHasLostItsWorkloads(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		scan := func() []*advice.Report {
			s.api.Add("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
			survey, err := explain.Start(s.t.Context(), s.Connection, cluster.Query{Namespace: "shop"}, "")
			require.NoError(s.t, err)
			result, err := survey.Scan(s.t.Context())
			require.NoError(s.t, err)
			require.Len(s.t, result.Items, 1)
			return result.Items
		}
		require.True(t, scan()[0].IsClean())
		s.api.Replace(s.owner)
		require.Equal(t, chain.Missing, scan()[0].OwnerStatus.State)
		require.False(t, scan()[0].IsClean())

		everywhere, err := explain.Start(s.t.Context(), s.Connection, cluster.Query{}, "")
		require.NoError(t, err)
		explained, err := everywhere.Explain(s.t.Context())
		require.NoError(t, err)
		require.Len(t, explained.Items, 1)
		require.Equal(t, chain.Missing, explained.Items[0].OwnerStatus.State)
	})
}

func TestTiedAndMetFieldsNeedNoSettleTime(t *testing.T) {
	const cache = "spec: {cache: {replicas: 0}}"
	for spec, isPrompt := range map[string]bool{"nodeSelector: {disk: ssd}": true, "nodeSelector: {disk: ssd}, tuning: fast": false} {
		inShop(t, cache, "", func(s *shop) {
			other := apistub.Set("db-cache", apistub.OwnedBy("Store", "db"), "{spec: {replicas: 0}, status: {replicas: 0, readyReplicas: 0, updatedReplicas: 0}}",
				podSpec("containers: [{name: cache, image: 'example/cache:1'}], nodeSelector: {disk: ssd}, "+twoTolerations))
			s.siblings = []string{apistub.With(other, podSpec("containers: [{name: cache, image: 'example/cache:1', "+password+"}]"))}
			s.change(spec)
			s.observe()
			s.roll("nodeSelector: {disk: ssd}")
			require.Equal(t, isPrompt, s.IsReady(), spec)
			s.is("Complete")
		})
	}
}

func TestAChoiceOfTheOperatorsOutlastsOtherChanges(t *testing.T) {
	inShop(t, "spec: {imagePullPolicy: IfNotPresent}", podSpec(container(password+", imagePullPolicy: Always")), func(s *shop) {
		s.change("tuning: fast")
		s.observe()
		s.roll("priorityClassName: high")
		s.is("Complete")
		s.change("imagePullPolicy: Never")
		s.observe()
		s.is("OwnerNotApplied", "spec.imagePullPolicy")
	})
}

func TestANewLabelIsNoChange(t *testing.T) {
	inShop(t, "status: null", "", func(s *shop) {
		s.change("tuning: fast")
		s.roll("priorityClassName: high")
		s.is("Complete")
		s.owner = apistub.With(s.owner, apistub.Changed(0), "metadata: {labels: {chart: b}}")
		s.store()
		require.True(t, s.IsReady())
		s.is("Complete")
	})
}

func TestAChangeThatIsNeverStoredIsForgotten(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		s.Admit(s.parse(s.owner), s.parse(apistub.With(s.owner, "{metadata: {generation: 2}, spec: {tuning: fast}}")))
		s.store()
		require.False(t, s.IsReady())
		s.is("Complete")
		require.Len(t, s.Record().Status.Changes, 1)
	})
}

func TestTheRecordHasTheLastTwentyChangesWithTheirTimes(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		for i := range 25 {
			s.change(fmt.Sprint("tuning: ", i))
		}
		s.observe()
		s.roll("priorityClassName: high")
		changes := s.Record().Status.Changes
		require.Len(t, changes, 20)
		require.Equal(t, []any{int64(26), "dev", []string{"spec.tuning"}}, []any{changes[0].Generation, changes[0].User, changes[0].Set})
		require.Equal(t, 4*time.Second, changes[0].LandedTime.Sub(changes[0].Time.Time))
		require.EqualValues(t, 26, changes[1].SupersededBy)
		require.False(t, changes[1].Landed)
	})
}

func TestAFailedReadLosesNothingAndPassesNothing(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		s.api.Refuse("pods", http.StatusInternalServerError)
		s.change("tuning: fast")
		s.observe()
		time.Sleep(2 * rolloutcheck.StoredWithin)
		require.False(t, s.IsReady())
		s.api.Refuse("pods", 0)
		s.is("Complete")
		require.Equal(t, "dev", s.Record().Status.Changes[0].User)
	})
}

func TestAtRestNothingIsWritten(t *testing.T) {
	for _, status := range []string{"", "status: {phase: Failed}"} {
		inShop(t, "", "", func(s *shop) {
			s.owner = apistub.With(s.owner, status)
			s.store()
			version := s.Record().ResourceVersion
			s.store()
			time.Sleep(time.Hour)
			require.Equal(t, version, s.Record().ResourceVersion, cmp.Or(status, "ready"))
		})
	}
}

// Prometheus' increase() misses a landing that is the first sample of its series.
func TestTheTimeToLandIsExportedBeforeAnyChange(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		s.stop()
		s.start()
		s.is("Complete")
		families, err := s.Metrics.Gather()
		require.NoError(t, err)
		require.Len(t, families, 1)
		series := families[0].GetMetric()[0]
		require.Equal(t, "Store", series.GetLabel()[0].GetValue())
		require.Zero(t, series.GetHistogram().GetSampleCount())
	})
}

// managedFields count in whole seconds, so only the generation tells a write just before a change from the answer to it.
func TestAWriteInTheSecondBeforeTheChangeIsNoAnswer(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		s.pod = apistub.With(s.pod, fmt.Sprintf("metadata: {creationTimestamp: %q}", apistub.Ago(0)))
		s.set = apistub.With(s.set, strings.ReplaceAll(apistub.OwnedBy("Store", "db"), apistub.AnHourAgo(), apistub.Ago(0)), "{metadata: {generation: 2}, status: {observedGeneration: 2}}")
		s.api.Replace(s.owner, s.set, s.pod)
		time.Sleep(100 * time.Millisecond)
		s.change("tuning: fast")
		s.observe()
		require.Equal(t, chain.Settling, s.assess().State)
		require.False(t, s.IsReady())
	})
}

func TestWhatIsAnAlarm(t *testing.T) {
	for patch, state := range map[string]string{
		"spec: {image: 'example/db:2'}":                   "Pending",
		"status: {phase: Failed}":                         "Failing",
		"status: {phase: Progressing}":                    "Pending",
		"spec: {replicas: null, size: 20}":                "",
		"{spec: {paused: true}, status: {phase: Failed}}": "",
	} {
		inShop(t, "", "", func(s *shop) {
			s.owner = apistub.With(s.owner, patch)
			s.change("tuning: fast")
			s.observe()
			require.Equal(t, state, s.Record().Status.Alarm.State, patch)
		})
	}
}

func TestAGenerationCannotBeAcceptedInAdvance(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		s.patchRecord("metadata: {annotations: {stsguard.io/accepted-generation: '2'}}")
		s.change("image: 'example/db:2'")
		s.is("OwnerNotApplied")
	})
}

func TestAReadyCheckSaysThatAChangedImageGoesNowhere(t *testing.T) {
	inShop(t, "spec: {backup: {image: 'example/backup:1'}}", "", func(s *shop) {
		s.change("backup: {image: 'example/backup:2'}")
		s.observe()
		s.is("Complete", "spec.backup.image was changed, and no workload takes that")
	})
}

func TestARefusalJustAfterAChangeHasLandedIsNoRevert(t *testing.T) {
	inShop(t, "", "", func(s *shop) {
		s.change("serviceName: other")
		s.observe()
		s.is("Complete")
		justAfter := s.Record().Status.Changes[0].Time.Add(time.Second).UTC().Format(time.RFC3339)
		s.patchRecord(fmt.Sprintf("status: {refusals: {set-db: {generation: 1, time: %q}}}", justAfter), "status")
		s.is("OwnerFailing", "refused")
	})
}

func TestOnlyATerminatingPodIsPolledForOften(t *testing.T) {
	for patch, isOften := range map[string]bool{
		`metadata: {deletionTimestamp: "2000-01-01T00:00:00Z"}`: true,
		`spec: {containers: [{name: db, image: "other/db:9"}]}`: false,
	} {
		inShop(t, "", "", func(s *shop) {
			s.pod = apistub.With(s.pod, patch)
			s.change("tuning: fast")
			s.observe()
			before := len(s.api.Calls())
			time.Sleep(3 * time.Second)
			require.Equal(t, isOften, len(s.api.Calls()) > before, patch)
		})
	}
}

func TestAReleaseIsToldOnceOfWhatWillNotMendItself(t *testing.T) {
	const (
		byFlux  = "metadata: {labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: shop}}"
		held    = "{spec: {updateStrategy: {rollingUpdate: {partition: 1}}}, status: {updatedReplicas: 0, updateRevision: b}}"
		unready = "status: {readyReplicas: 0}"
	)
	waiting := func(reason string) string {
		return "status: {conditions: null, containerStatuses: [{name: db, state: {waiting: {reason: " + reason + "}}}]}"
	}
	for name, row := range map[string]struct {
		set, pod, says string
		atOnce         bool
	}{
		"a crash":            {unready, waiting("CrashLoopBackOff"), "CrashLoop", true},
		"a partition":        {held, "", "PartitionHolds", false},
		"a pod that is slow": {unready, waiting("ContainerCreating"), "", false},
	} {
		inShop(t, byFlux, "", func(s *shop) {
			s.pod = apistub.With(s.pod, row.pod)
			s.writeSet(row.set)
			require.Equal(t, row.atOnce, len(s.Events) == 1, name)
			time.Sleep(chain.DefaultSettle)
			require.Equal(t, row.says != "", len(s.Events) == 1, name)
			time.Sleep(10 * time.Minute)
			if row.says != "" {
				require.Contains(t, <-s.Events, "HelmRelease/shop: Store/db is not ready: "+row.says, name)
			}
			require.Empty(t, s.Events, name)
		})
	}
}

func TestWhatWasRemovedForBarePodsStaysOpenUntilAllAreReplaced(t *testing.T) {
	const own = "metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: db, uid: Store-db, controller: true}]}"
	template := func(members string) string { return "head: {template: {spec: {" + container(members) + "}}}" }
	for name, row := range map[string]struct{ before, after string }{
		"from a field":    {"", "env: null"},
		"from a template": {"spec: {env: null, " + template(password) + "}", template("")},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &shop{t: t, owner: apistub.Owner("Store", "db", "{spec: {replicas: 2, "+password+"}, status: {observedGeneration: 1}}", row.before)}
				s.set = apistub.Pod("db", own, "spec: {"+container(password)+"}") // the shop's second object is a pod here
				s.pod = apistub.With(s.set, "metadata: {name: db-1}")
				s.api = apistub.NewInMemory(t, s.owner, s.set, s.pod)
				s.Keeper = keeper.New(t, s.api, store)
				s.start()
				defer s.stop()
				s.is("Complete")

				s.change(row.after)
				s.observe()
				for _, pod := range []*string{&s.pod, &s.set} {
					s.is("OwnerUnconfirmed")
					*pod = apistub.With(*pod, fmt.Sprintf("metadata: {creationTimestamp: %q}", apistub.Ago(0)), "spec: {"+container("")+"}")
					s.store()
				}
				s.is("Complete")
			})
		})
	}
}
