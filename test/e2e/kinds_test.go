package e2e

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/harness"
)

const allKinds = "workloads: [StatefulSet, Deployment, DaemonSet]"

// withWorkload has the operator of the Depot db make a Deployment or a DaemonSet called web.
func (s *space) withWorkload(kind string) *space {
	s.t.Helper()
	owner, err := s.CreateOwner(harness.KindOf(derivedKind), s.name, "db", map[string]any{"replicas": int64(2), "image": "example/db:1"})
	require.NoError(s.t, err)
	s.withWorkloadOf(kind, owner).admin("stsguard wait depot/db -n $NS --settle=0s --timeout=1m").succeeds()
	return s
}

func (s *space) withWorkloadOf(kind string, owner metav1.OwnerReference) *space {
	s.t.Helper()
	labels := map[string]string{"app": "web"}
	metadata := metav1.ObjectMeta{Name: "web", OwnerReferences: []metav1.OwnerReference{owner}}
	selector := &metav1.LabelSelector{MatchLabels: labels}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec: corev1.PodSpec{
			Containers:  []corev1.Container{{Name: "web", Image: "example/db:1"}},
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, // the nodes are never ready
		},
	}
	apps := s.operator.AppsV1()
	var err error
	if kind == "Deployment" {
		spec := appsv1.DeploymentSpec{Replicas: new(int32(2)), Selector: selector, Template: template}
		_, err = apps.Deployments(s.name).Create(s.t.Context(), &appsv1.Deployment{ObjectMeta: metadata, Spec: spec}, metav1.CreateOptions{})
	} else {
		spec := appsv1.DaemonSetSpec{Selector: selector, Template: template}
		_, err = apps.DaemonSets(s.name).Create(s.t.Context(), &appsv1.DaemonSet{ObjectMeta: metadata, Spec: spec}, metav1.CreateOptions{})
	}
	require.NoError(s.t, err)
	return s
}

// siteWithNode has Depots, and Nodes without which a DaemonSet would have no pod.
func siteWithNode(t *testing.T) *site {
	t.Helper()
	own := siteToBreak(t, "")
	require.NoError(t, own.AddKinds(harness.KindOf(derivedKind)))
	require.NoError(t, own.Grant(operatorUser, harness.Rule("example.com", "depots,depots/status", "update")))
	for _, name := range []string{"first", "second"} {
		_, err := own.Admin.CoreV1().Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	return own
}

func TestDeploymentsAndDaemonSetsAreGuardedWhenAskedFor(t *testing.T) {
	own := siteWithNode(t)
	own.guard(t, "{config: {"+allKinds+"}, rbac: {extraOwners: [{group: example.com, resources: [depots]}]}}")
	for kind, holds := range map[string]struct{ hold, warning, reason string }{
		"Deployment": {`{"spec":{"paused":true}}`, "the Deployment is paused", "DeploymentPaused"},
		"DaemonSet":  {`{"spec":{"updateStrategy":{"type":"OnDelete"}}}`, "OnDelete", "OnDelete"},
	} {
		s, web := own.space(t, "", "").withWorkload(kind), strings.ToLower(kind)+" web"
		setImage := "kubectl set image " + web + " web=example/db:"
		denial := s.admin(setImage+"2").isDenied("of "+kind+" web", "kubectl patch depot", "kubectl annotate "+web, "stsguard explain "+strings.ToLower(kind)+"/web")
		s.admin("kubectl patch "+web+` -p "$1"`, holds.hold).isDenied()
		s.admin("kubectl delete " + web).isDenied(kind + " web belongs to Depot/db")
		s.admin("kubectl rollout restart " + web + " && kubectl annotate " + web + " team=shop").isSilent()
		if kind == "Deployment" {
			s.admin("kubectl scale deployment web --replicas=5").isDenied(`"replicas":5`)
			s.admin("kubectl create deployment plain --image=example/db:1 && kubectl scale deployment plain --replicas=0").isSilent()
		}
		s.admin("kubectl rollout status " + web).succeeds()

		s.admin(harness.CommandIn(denial.Output(), "kubectl annotate")+" && kubectl patch "+web+` -p "$1"`, holds.hold).warns("under override")
		s.admin(setImage+"2").warns("under override", holds.warning)
		target := strings.Replace(web, " ", "/", 1)
		eventually(t, holds.reason, func() bool {
			return strings.Contains(s.admin("stsguard wait -n $NS --timeout=0s "+target).Stdout, holds.reason+":")
		})
		s.scanExits(1).says(target).omits("plain")

		s.admin("kubectl annotate " + web + " stsguard.io/override-until- stsguard.io/override-reason-").succeeds()
		s.admin(setImage + "1").succeeds().omits("owns")
		require.NotContains(t, s.logged(), "WriterUnverified")
	}
}

func TestOtherKindsAreOnlyPreviewedByDefault(t *testing.T) {
	s := inParallel(t, "").withWorkload("Deployment")
	s.admin("kubectl set image deployment web web=example/db:2").isSilent()
	s.scanExits(0).says("deployment/web", "image", "leave out Deployments")
	s.admin("stsguard explain depot/db -n $NS --strict").exits(1).says("Deployment "+s.name+"/web", "spec.image asks for example/db:1")
	s.admin("stsguard wait depot/db -n $NS --timeout=0s").exits(1).says("spec.image asks for example/db:1")
}

// The expectation comes from the pods' images and conditions alone.
func TestOurAnswerIsWhatThePodsSayThroughARandomWalkOfTheOtherKinds(t *testing.T) {
	own := siteWithNode(t)
	for kind, switches := range map[string][]string{
		"Deployment": {`{"spec":{"paused":true}}`, `{"spec":{"paused":false}}`, `{"spec":{"replicas":1}}`, `{"spec":{"replicas":3}}`},
		"DaemonSet":  {`{"spec":{"updateStrategy":{"type":"OnDelete"}}}`, `{"spec":{"updateStrategy":{"type":"RollingUpdate"}}}`},
	} {
		t.Run(kind, func(t *testing.T) {
			s, web := own.space(t, "", "").withWorkload(kind), strings.ToLower(kind)+"/web"
			random, answers := rand.New(rand.NewPCG(3, 11)), map[bool]bool{}
			for range 12 {
				step := "kubectl set image " + web + " web=" + []string{"example/db:1", "example/db:2", harness.BrokenImage}[random.IntN(3)]
				if random.IntN(2) == 0 {
					step = "kubectl patch " + web + " -p '" + switches[random.IntN(len(switches))] + "'"
				}
				s.admin(step).succeeds()

				var isDone, passes bool
				eventually(t, "a quiet moment", func() bool {
					before, done := s.podsOf(web)
					time.Sleep(300 * time.Millisecond)
					isDone, passes = done, s.report("explain "+web).Rollout.State == workload.Complete
					after, _ := s.podsOf(web)
					return before == after
				})
				require.Equal(t, isDone, passes, step)
				answers[isDone] = true
			}
			require.Len(t, answers, 2, "the walk saw too little")
		})
	}
}

// podsOf returns a version of the workload and its pods, and whether the right number of them run the template and are ready.
func (s *space) podsOf(name string) (version string, isDone bool) {
	s.t.Helper()
	live := field.NewNode([]byte(s.admin("kubectl get -o json " + name).succeeds().Stdout))
	pods, err := s.Admin.CoreV1().Pods(s.name).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	version = live.Get("metadata", "resourceVersion").Text()
	isDone = int64(len(pods.Items)) == live.Get("spec", "replicas").Int(live.Get("status", "desiredNumberScheduled").Int(0))
	for _, pod := range pods.Items {
		version += " " + pod.ResourceVersion
		isDone = isDone && isReady(pod) && pod.Spec.Containers[0].Image == live.Get("spec", "template", "spec", "containers").Named("web").Get("image").Text()
	}
	return version, isDone
}
