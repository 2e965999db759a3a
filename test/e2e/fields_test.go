package e2e

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stsguard/stsguard/test/harness"
)

func podPatch(spec string) string {
	return `kubectl patch statefulset db -p '{"spec":{"template":{"spec":` + spec + `}}}'`
}

func jsonPatch(operation string) string {
	return `kubectl patch statefulset db --type=json -p '[` + operation + `]'`
}

func apply(spec string) string {
	return `kubectl apply --server-side --force-conflicts -f - <<<'{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"name":"db"},"spec":` + spec + `}'`
}

func TestWhatChanged(t *testing.T) {
	t.Parallel()
	const export, pod = "kubectl get statefulset db -o yaml | ", "/spec/template/spec"
	for name, row := range map[string]struct {
		script string
		expect expectation
	}{
		"set image":         {setImage, denied(imagePath, "example/db:1 -> example/db:2")},
		"set resources":     {"kubectl set resources statefulset db --limits=cpu=2", denied("limits.cpu: 1 -> 2")},
		"edit":              {"KUBE_EDITOR='sed -i s/db:1/db:2/' kubectl edit statefulset db", denied(imagePath)},
		"replace":           {export + "sed s/db:1/db:2/ | kubectl replace -f -", denied(imagePath)},
		"client-side apply": {export + "sed s/db:1/db:2/ | kubectl apply -f -", denied(imagePath)},
		"server-side apply": {apply(`{"replicas":5}`), denied(".spec.replicas: 0 -> 5")},
		"merge patch":       {`kubectl patch statefulset db --type=merge -p '{"spec":{"replicas":2}}'`, denied(".spec.replicas")},
		"scale":             {"kubectl scale statefulset db --replicas=2", denied(".spec.replicas: 0 -> 2")},
		"scale by update":   {"kubectl scale statefulset db --current-replicas=0 --replicas=2", denied(".spec.replicas")},
		"dry run":           {setImage + " --dry-run=server", denied(imagePath)},

		"removing a limit":              {jsonPatch(`{"op":"remove","path":"` + pod + `/containers/0/resources/limits/cpu"}`), denied("limits.cpu: 1 -> unset")},
		"removing a keyed item":         {"kubectl set env statefulset db ROLE-", denied(`env[name="ROLE"] (removed)`)},
		"shadowing a keyed item":        {jsonPatch(`{"op":"add","path":"` + pod + `/containers/0/env/-","value":{"name":"ROLE","value":"x"}}`), denied(`env[name="ROLE"]`)},
		"adding to an atomic map":       {podPatch(`{"nodeSelector":{"disk":"ssd"}}`), denied(".spec.template.spec.nodeSelector")},
		"adding to an atomic list":      {jsonPatch(`{"op":"add","path":"` + pod + `/tolerations/-","value":{"key":"b","operator":"Exists"}}`), denied(".tolerations")},
		"respelling a quantity":         {"kubectl set resources statefulset db --limits=memory=2147483648", denied("2Gi -> 2147483648 (same amount")},
		"setting absent args":           {podPatch(`{"containers":[{"name":"db","args":["-v"]}]}`), denied("args (added)")},
		"setting absent requests":       {"kubectl set resources statefulset db --requests=cpu=1", denied("requests.cpu: unset -> 1")},
		"setting absent ordinals":       {apply(`{"ordinals":{"start":4}}`), denied(".spec.ordinals.start")},
		"moving the partition":          {apply(`{"updateStrategy":{"rollingUpdate":{"partition":1}}}`), denied(".partition")},
		"changing the operator's label": {"kubectl label --overwrite statefulset db app=other", denied(".metadata.labels.app")},
		"dropping the owner by replace": {export + `sed '/ownerReferences:/,/uid:/d' | kubectl replace -f -`, denied(".metadata.ownerReferences[uid=")},
		"resetting managedFields":       {`kubectl patch statefulset db --type=merge -p '{"metadata":{"managedFields":[{}]}}'`, denied(".metadata.managedFields")},
		"forging the record":            {"kubectl annotate statefulset db stsguard.io/foreign-edits=x", denied("foreign-edits")},

		"adding an env var":          {"kubectl set env statefulset db DEBUG=1", drift(`env[name="DEBUG"]`)},
		"adding a sidecar":           {podPatch(`{"containers":[{"name":"debug","image":"busybox"}]}`), drift(`containers[name="debug"]`)},
		"adding to an empty struct":  {podPatch(`{"securityContext":{"runAsUser":7}}`), drift("securityContext.runAsUser")},
		"reordering a keyed list":    {jsonPatch(`{"op":"move","from":"` + pod + `/containers/0/env/1","path":"` + pod + `/containers/0/env/0"}`), drift(".env")},
		"changing one's own sidecar": {podPatch(`{"containers":[{"name":"debug","image":"a"}]}`) + " && kubectl set image statefulset db debug=b", drift(`[name="debug"].image`)},

		"one's own label":         {"kubectl label statefulset db team=a && kubectl label --overwrite statefulset db team=b && kubectl label statefulset db team-", silent()},
		"one's own annotation":    {"kubectl annotate statefulset db note=a", silent()},
		"one's own finalizer":     {jsonPatch(`{"op":"add","path":"/metadata/finalizers","value":["example.com/keep"]}`), silent()},
		"replacing with the same": {export + "kubectl replace -f -", silent()},
		"applying the same value": {apply(`{"replicas":0}`), silent()},
		"scaling to the same":     {"kubectl scale statefulset db --replicas=0", silent()},
		"a co-owned field":        {apply(`{"template":{"spec":{"dnsPolicy":"ClusterFirst"}}}`) + " && " + apply(`{"template":{"spec":{"dnsPolicy":"Default"}}}`), denied(".dnsPolicy")},
	} {
		t.Run(name, func(t *testing.T) {
			s := inParallel(t, "").withSet(unknownKind, func(set *appsv1.StatefulSet) {
				set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "a", Operator: corev1.TolerationOpExists}}
			})
			row.expect(s.dev(row.script))
		})
	}
}

func TestScalingToZeroIsSeen(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind, replicas(1))
	s.dev("kubectl scale statefulset db --replicas=0").isDenied(".spec.replicas: 1 -> 0")
}

func TestHelmIsDenied(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.dev(s.HotfixCommand()).isDenied(imagePath)
}

func TestARenamedOperatorKeepsItsFields(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.patch(s.operator.Named("new-name"), `{"spec":{"minReadySeconds":5}}`).isSilent()
	s.dev(apply(`{"minReadySeconds":9}`)).isDenied(".spec.minReadySeconds")
}

func TestWithNoOperatorInManagedFieldsAllOfSpecIsProtected(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.patch(s.operator, `{"metadata":{"managedFields":[{}]}}`).isSilent()
	s.dev("kubectl set env statefulset db DEBUG=1").isDenied(`env[name="DEBUG"]`)
	s.dev("kubectl label statefulset db team=a").isSilent()
	s.patch(s.operator, imagePatch).isSilent()
}

func TestTheServerFoldingOldManagersIsNobodysEdit(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	for i := range 12 {
		s.patch(s.Dev.Named(fmt.Sprint("tool", i)), fmt.Sprintf(`{"metadata":{"labels":{"l%d":"x"}}}`, i)).isSilent()
	}
	// Within one second, the entry whose name sorts first counts as the oldest.
	s.call(s.Dev, func(ctx context.Context, client *harness.Client) error {
		_, err := s.sets(client).Patch(ctx, "db", types.StrategicMergePatchType, []byte(imagePatch), metav1.PatchOptions{FieldManager: "a"})
		return err
	}).isDenied(imagePath)
}

func TestUnguardedSetsAreLeftAlone(t *testing.T) {
	inParallel(t, "").withSet("").dev(setImage + " && kubectl scale statefulset db --replicas=1").isSilent()

	terminating := shared.space(t, "", "").withSet(unknownKind, func(set *appsv1.StatefulSet) { set.Finalizers = []string{"example.com/keep"} })
	removeFinalizer := jsonPatch(`{"op":"remove","path":"/metadata/finalizers"}`)
	terminating.dev(removeFinalizer).isDenied("finalizers")
	terminating.dev("kubectl delete statefulset db --wait=false --cascade=orphan").succeeds()
	terminating.dev(setImage + " && " + removeFinalizer).isSilent()
}
