package chain_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/test/apistub"
)

// runningPod is the pod db-0, whose container started ten minutes ago and has these members in its spec and its status.
func runningPod(spec, status string, patches ...string) string {
	const format = `{spec: {nodeName: node, volumes: [{name: files, configMap: {name: settings}}], containers: [{name: db, image: 'example/db:1', %s}]},
		status: {containerStatuses: [{name: db, state: {running: {startedAt: %q}}, %s}]}}`
	return apistub.With(apistub.Pod("db", fmt.Sprintf(format, spec, apistub.Ago(10*time.Minute), status)), patches...)
}

// outcome has the reasons that hold the StatefulSet, and "caveat" if it has one.
func (s *shop) outcome() string {
	var words []string
	node := s.assess().Children[0]
	for _, blocker := range node.Blockers {
		words = append(words, string(blocker.Reason))
	}
	if node.Caveats != nil {
		words = append(words, "caveat")
	}
	return strings.Join(words, " ")
}

func TestWhichConfigAPodHasMissed(t *testing.T) {
	const (
		all     = "envFrom: [{configMapRef: {name: settings}}]"
		mounted = "volumeMounts: [{name: files, mountPath: /etc/db}]"
		keyA    = `"f:data": {"f:a": {}}`
		held    = "ConfigNotLoaded"
	)
	reads := func(key string) string {
		return "env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: " + key + "}}}]"
	}
	settings := func(manager string, age time.Duration, fields string, patches ...string) string {
		const format = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop, managedFields: [{manager: %s, %s, fieldsV1: {%s}}]}}"
		return apistub.With(fmt.Sprintf(format, manager, at(age), fields), patches...)
	}
	controlledBy := func(kind, name string) string {
		return fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: %s, name: %s, controller: true}]}", kind, name)
	}
	type row struct {
		uses, manager, fields, patch, outcome string
	}
	rows := map[string]func(*shop){}
	for name, row := range map[string]row{
		"all keys":                       {all, "helm", keyA, "", held},
		"the key that it reads":          {reads("a"), "helm", keyA, "", held},
		"not another key":                {reads("b"), "helm", keyA, "", ""},
		"one of two keys may be it":      {reads("a"), "helm", `"f:data": {"f:a": {}, "f:b": {}}`, "", "caveat"},
		"so may a label":                 {all, "helm", keyA + `, "f:metadata": {"f:labels": {"f:a": {}}}`, "", "caveat"},
		"not a label alone":              {all, "helm", `"f:metadata": {"f:labels": {"f:a": {}}}`, "", ""},
		"not a mount":                    {mounted, "helm", keyA, "", ""},
		"nor one beside another key":     {mounted + ", " + reads("b"), "helm", keyA, "", ""},
		"not a Secret of that name":      {"envFrom: [{secretRef: {name: settings}}], " + reads("b"), "helm", keyA, "", ""},
		"not another ConfigMap":          {"envFrom: [{configMapRef: {name: other}}], " + reads("b"), "helm", keyA, "", ""},
		"not the operator's write":       {all, "operator", keyA, "", ""},
		"nor one to the owner's own":     {all, "helm", keyA, controlledBy("Store", "db"), ""},
		"one to that of another owner":   {all, "helm", keyA, controlledBy("Store", "other"), held},
		"or of another kind by its name": {all, "helm", keyA, controlledBy("Depot", "db"), held},
		"once, where it is read twice":   {all + ", " + reads("a"), "helm", keyA, "", held},
	} {
		rows[name] = func(s *shop) {
			s.others = []string{runningPod(row.uses, ""), settings(row.manager, time.Minute, row.fields, row.patch)}
			require.Equal(s.t, row.outcome, s.outcome())
		}
	}
	rows["not a write before its start"] = func(s *shop) {
		s.others = []string{runningPod(all, ""), settings("helm", time.Hour, keyA)}
		require.Empty(s.t, s.outcome())
	}
	rows["not in a pod that terminates"] = func(s *shop) {
		s.others = []string{runningPod(all, "", beingDeleted), settings("helm", time.Minute, keyA)}
		require.NotContains(s.t, s.outcome(), held)
	}
	rows["a mount is not even read"] = func(s *shop) {
		s.others, s.errs["ConfigMap settings"] = []string{runningPod(mounted, "")}, errUnavailable
		require.Empty(s.t, s.outcome())
	}
	rows["a missing right hides no failed read"] = func(s *shop) {
		s.others = []string{runningPod("envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]", "")}
		s.errs["ConfigMap settings"], s.errs["Secret keys"] = errUnavailable, chain.ErrWithheld
		require.Equal(s.t, "NotRead", s.outcome())
	}
	rows["a missing right is listed"] = func(s *shop) {
		s.others = []string{runningPod("envFrom: [{secretRef: {name: keys}}, {configMapRef: {name: settings}}]", ""), settings("helm", time.Hour, keyA)}
		s.errs["Secret keys"] = chain.ErrWithheld
		require.Contains(s.t, s.assess().Children[0].Unread, chain.Unread{Kind: "ConfigMap or Secret", Err: chain.ErrWithheld})
	}
	rows["one pod that reads all keys is enough"] = func(s *shop) {
		s.patchSet("{spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2, updatedReplicas: 2}}")
		second := runningPod(reads("a"), "", "metadata: {name: db-1, uid: second, labels: {statefulset.kubernetes.io/pod-name: db-1}}")
		s.others = []string{runningPod(all, ""), second, settings("helm", time.Minute, `"f:data": {"f:a": {}, "f:b": {}}`)}
		require.Equal(s.t, held, s.outcome())
	}
	rows["only a set with no operator that rolls gets a command"] = func(s *shop) {
		commands := func(set string) []string {
			s.set, s.namesTheSet = set, true
			s.others = []string{runningPod(all, ""), settings("helm", time.Minute, keyA)}
			return s.assess().Blockers[0].Next.Commands
		}
		require.NotEmpty(s.t, commands(apistub.Set("db")))
		require.Empty(s.t, commands(apistub.Set("db", "spec: {updateStrategy: {type: OnDelete}}")))
		require.Empty(s.t, commands(ownedSet("db")))
		recreated := ownership.ReadWorkload(s.parse(apistub.Deployment("web", "spec: {strategy: {type: Recreate}}")), s.options.Catalog)
		require.NotEmpty(s.t, (&chain.Workload{Workload: recreated}).RestartStep().Commands)
	}
	inShop(t, rows)
}

func TestWhatAPodReallyRuns(t *testing.T) {
	const twoCPUs, oneCPU = "resources: {limits: {cpu: 2}}", "resources: {limits: {cpu: 1}}"
	newImage := func(patches ...string) string {
		changed := fmt.Sprintf(`metadata: {generation: 2, managedFields: [{manager: operator, %s, fieldsV1: {"f:spec": {%s}}}]}`, at(time.Minute), imageField)
		return runningPod("", "image: 'example/db:0'", append(patches, changed)...)
	}
	inShop(t, map[string]func(*shop){
		"a resize that is not carried out": func(s *shop) {
			s.patchSet(container(twoCPUs))
			s.others = []string{runningPod(twoCPUs, oneCPU)}
			require.Equal(s.t, "ResizePending", s.outcome())
			require.Contains(s.t, s.assess().Children[0].Blockers[0].Message, "db-0 still runs container db with limits.cpu 1")
			s.others = []string{runningPod(twoCPUs, oneCPU, beingDeleted)}
			require.NotContains(s.t, s.outcome(), "ResizePending")
		},
		"an image that it has not restarted for": func(s *shop) {
			s.others = []string{newImage()}
			require.Equal(s.t, "PodOutdated", s.outcome())
			s.others = []string{newImage(beingDeleted)}
			require.NotContains(s.t, s.outcome(), "PodOutdated")
		},
		"an image that was set on the pod": func(s *shop) {
			s.others = []string{apistub.Pod("db", "spec: {containers: [{name: db, image: 'example/db:debug'}]}")}
			require.Equal(s.t, "PodEdited", s.outcome())
		},
		"two builds of one tag": func(s *shop) {
			s.patchOwner("spec: {replicas: 2}")
			s.patchSet("{spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2, updatedReplicas: 2}}")
			second := "metadata: {name: db-1, uid: second, labels: {statefulset.kubernetes.io/pod-name: db-1}}"
			s.others = []string{runningPod("", "imageID: 'db@sha256:a'"), runningPod("", "imageID: 'db@sha256:b'", second)}
			require.Equal(s.t, "caveat", s.outcome())
		},
		"a bare pod's resize": func(s *shop) {
			s.patchOwner("spec: {replicas: 2}")
			byOwner := apistub.OwnedBy("Store", "db")
			s.hasOnly(runningPod(oneCPU, oneCPU, byOwner), runningPod(twoCPUs, oneCPU, byOwner, "metadata: {name: db-1}"))
			require.Equal(s.t, "ResizePending", s.outcome())
		},
	})
}

func TestWhenAPodsNodeIsDown(t *testing.T) {
	const unready = "status: {conditions: null}"
	rows := map[string]func(*shop){}
	for name, row := range map[string]struct {
		pod    func() string
		ready  string
		isDown bool
	}{
		"the pod seems to run":    {func() string { return runningPod("", "", unready) }, "Unknown", true},
		"or to terminate":         {func() string { return apistub.Pod("db", unready, beingDeleted, "spec: {nodeName: node}") }, "Unknown", true},
		"not if it never started": {func() string { return apistub.Pod("db", unready, "spec: {nodeName: node}") }, "Unknown", false},
		"not if it has no node":   {func() string { return apistub.Pod("db", unready, beingDeleted) }, "Unknown", false},
		"not on a ready node":     {func() string { return runningPod("", "", unready) }, "True", false},
		"not on an unread one":    {func() string { return runningPod("", "", unready) }, "", false},
	} {
		rows[name] = func(s *shop) {
			s.others, s.nodeReady = []string{row.pod()}, row.ready
			require.Equal(s.t, row.isDown, s.assess().Children[0].Workload.Evidence.Pods[0].IsNodeDown)
		}
	}
	inShop(t, rows)
}

func TestWhichBudgetKeepsAnOperatorFromEvicting(t *testing.T) {
	const (
		budget = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep, namespace: shop},
			spec: {selector: {matchLabels: {app: db}}}, status: {disruptionsAllowed: 0, currentHealthy: 1, expectedPods: 1}}`
		onB = "metadata: {labels: {controller-revision-hash: b}}"
	)
	rows := map[string]func(*shop){}
	for name, row := range map[string]struct{ set, pod, budget, named string }{
		"one on an outdated pod":       {"", "", "", "keep"},
		"not on one that is updated":   {"", onB, "", ""},
		"not one on other pods":        {"", "", "spec: {selector: {matchLabels: {app: web}}}", ""},
		"not one that allows it":       {"", "", "status: {disruptionsAllowed: 1}", ""},
		"not while a pod is unhealthy": {"", "", "status: {currentHealthy: 0}", ""},
		"not in a rolling update":      {"spec: {updateStrategy: null}", "", "", ""},
		"not without an operator":      {"metadata: {ownerReferences: null}", "", "", ""},
	} {
		rows[name] = func(s *shop) {
			s.patchSet(midRollout, "spec: {updateStrategy: {type: OnDelete}}", row.set)
			s.others, s.namesTheSet = []string{apistub.Pod("db", row.pod), apistub.With(budget, row.budget)}, true
			require.Equal(s.t, row.named, s.assess().Workload.Evidence.Budget)
		}
	}
	inShop(t, rows)
}
