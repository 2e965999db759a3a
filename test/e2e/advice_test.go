package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/golden"
	"github.com/stsguard/stsguard/test/harness"
)

// operatorFixture is an entry of testdata/operators.yaml.
type operatorFixture struct {
	Kind       string            `json:"kind"`
	Set        string            `json:"set"`
	Labels     map[string]string `json:"labels"`
	Containers []string          `json:"containers"`
	Spec       map[string]any    `json:"spec"`
}

func operatorFixtures(t *testing.T) (fixtures []operatorFixture) {
	t.Helper()
	content, err := os.ReadFile("testdata/operators.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.UnmarshalStrict(content, &fixtures))
	return fixtures
}

// edit has the operator make the fixture's set for an owner, and returns a command that changes every setting of it.
func (f operatorFixture) edit(s *space, of metav1.OwnerReference) (command string) {
	s.withSet("", func(set *appsv1.StatefulSet) {
		set.Name, set.OwnerReferences = cmp.Or(f.Set, "db"), []metav1.OwnerReference{of}
		maps.Copy(set.Labels, f.Labels)
		pod := &set.Spec.Template.Spec
		pod.Containers[0].Name = f.Containers[0]
		for _, name := range f.Containers[1:] {
			pod.Containers = append(pod.Containers, corev1.Container{Name: name, Image: "example/helper:1"})
		}
	})
	return fmt.Sprintf(`kubectl patch statefulset %s -p '{"spec":{"replicas":4,"template":{"spec":{"containers":[{"name":%q,"image":"repo:5000/db:2",
		"resources":{"limits":{"cpu":"2"}},"env":[{"name":"ROLE","value":"hunter2"}]}]}}}}'`, cmp.Or(f.Set, "db"), f.Containers[0])
}

// ownerPatches returns the patches that a denial prints for the edit itself.
func ownerPatches(denial string) []string {
	instead, _, _ := strings.Cut(denial, "by hand, pause")
	return strings.FieldsFunc(linesWith(instead, "  kubectl patch "), func(r rune) bool { return r == '\n' })
}

// pauseCommands returns empty ones where a message offers no pause.
func pauseCommands(message string) (pause, resume string) {
	_, rest, offered := strings.Cut(message, "by hand, pause")
	if !offered {
		return "", ""
	}
	_, afterwards, _ := strings.Cut(rest, "Resume it")
	return harness.CommandIn(rest, "kubectl"), harness.CommandIn(afterwards, "kubectl")
}

// Every profile's advice is compared with a golden file, and its commands are run.
func TestGoldenProfileAdvice(t *testing.T) {
	t.Parallel()
	var advice strings.Builder
	seen := map[string]bool{}
	for _, fixture := range operatorFixtures(t) {
		s := shared.space(t, "", "")
		of, err := s.CreateOwner(harness.KindOf(fixture.Kind), s.name, "db", fixture.Spec)
		require.NoError(t, err)
		edit := fixture.edit(s, of)
		denial := s.dev(edit).isDenied().omits("hunter2").Output()
		_, headline, _ := strings.Cut(linesWith(denial, "denied the request"), "denied the request: ")
		fmt.Fprintf(&advice, "%s %s\n%s", fixture.Kind, cmp.Or(fixture.Set, "db"), headline)
		if patches := ownerPatches(denial); len(patches) > 0 {
			advice.WriteString(s.admin(strings.Join(patches, " >/dev/null &&")+" -o 'jsonpath=  gives {.spec}'").succeeds().Stdout + "\n")
		}
		pause, resume := pauseCommands(s.admin(harness.CommandIn(denial, "stsguard explain")).succeeds().Stdout)
		if pause != "" && !seen[fixture.Kind] {
			advice.WriteString("  pause: " + strings.Replace(pause, s.name, "NS", 1) + "\n")
			s.admin(pause).succeeds()
			eventually(t, fixture.Kind+" to be paused", func() bool { return strings.Contains(s.dev(edit+" --dry-run=server").Output(), "is paused") })
			s.admin(resume).succeeds()
			eventually(t, fixture.Kind+" to resume", func() bool { return s.dev(edit + " --dry-run=server").denied() })
		}
		seen[fixture.Kind] = true
	}
	golden.Check(t, "testdata/advice.txt", advice.String())

	settings, err := config.Load("")
	require.NoError(t, err)
	for _, known := range settings.Catalog.Profiles() {
		require.True(t, seen[known.Owner] || known.RunsPods.IsTrue(), "testdata/operators.yaml lacks %s", known.Owner)
	}
}
