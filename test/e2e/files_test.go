package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestNoCommandPrintsAPasswordFromFreeText(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind)
	s.admin(`kubectl patch depot db --subresource=status --type=merge -p "$1"`, `{"status":{
		"phase":"Failed with token=hunter2",
		"conditions":[{"type":"Ready","status":"False","message":"dial postgres://admin:hunter2@db"}]}}`).succeeds()
	_, err := s.Admin.CoreV1().Events(s.name).Create(t.Context(), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: "leak"}, Type: corev1.EventTypeWarning, LastTimestamp: metav1.Now(),
		InvolvedObject: corev1.ObjectReference{APIVersion: "example.com/v1", Kind: "Depot", Namespace: s.name, Name: "db"},
		Reason:         "LoginFailed", Message: "tried password=hunter2",
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	s.dev(override("statefulset db", time.Hour, "token=hunter2")).succeeds()

	for _, command := range []string{
		"wait depot/db --timeout=0s", "wait depot/db --timeout=0s -o json",
		"explain db", "explain db -o wide", "explain depot/db -o json", "scan -o yaml",
	} {
		s.admin("stsguard -n $NS " + command).says("***").omits("hunter2")
	}
	const saved = "kubectl get sts,depots,events -o yaml --show-managed-fields"
	s.admin(saved+" | stsguard explain -f - -o json").says("postgres://admin:***@db", "password=***").omits("hunter2")
}

func TestWaitTakesNoPartOfAManifestForTheWhole(t *testing.T) {
	s := inParallel(t, "").withSet("")
	const wait = `printf %s "$1" | stsguard wait -n $NS --timeout=0s -f -`
	done := s.admin("kubectl get statefulset db -o yaml").succeeds().Stdout
	s.admin(wait, done).succeeds()

	absent := s.admin("helm template absent deploy/examples/chart -s templates/db.yaml").succeeds().Stdout
	for _, end := range []string{"metadata:", "metadata:\n", "metadata:\n  name:", "metadata:\n  name: abs"} {
		before, _, isCut := strings.Cut(absent, end)
		require.True(t, isCut)
		s.admin(wait, done+before+end).exits(2).says("may be cut off")
	}
	s.admin(wait, strings.ReplaceAll(done+absent, "\n", "\r")).exits(2).says("absent")
}
