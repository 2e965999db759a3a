package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/golden"
	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

func labelled(key, value string) edit {
	return func(set *appsv1.StatefulSet) { set.Labels[key] = value }
}

func TestGoldenExplainAndScan(t *testing.T) {
	t.Parallel()
	listed := labelled("golden", "yes")
	edited := shared.space(t, "golden-edited", config.Warn).withSet(nebulaKind, listed, replicas(3), partition(3), asNebulaStoraged)
	edited.patch(edited.Dev.Named("Apache-HttpClient"), `{"spec":{"template":{"spec":{"containers":[{"name":"storaged","resources":{"limits":{"cpu":"2"}}}]}}}}`).warns("change NebulaCluster/db instead")
	edited.settle(0)
	plain := shared.space(t, "golden-plain", "").withSet("", listed, replicas(3), partition(2))
	plain.dev(setImage).warns("reaches 1 of 3 pods")
	plain.settle(1)
	clean := shared.space(t, "golden-clean", "").withSet(unknownKind, listed, replicas(1))
	clean.dev(override("namespace $NS", time.Hour, "migration") + " && kubectl rollout restart statefulset db").succeeds()
	clean.settle(1)
	shared.space(t, "golden-off", config.Off).withSet(unknownKind, listed)
	shared.space(t, "kube-system", "").withSet(unknownKind, listed)
	edited.flushEvents()

	for file, script := range map[string]string{
		"explain-edited.txt":  "stsguard explain db -n golden-edited",
		"explain-edited.yaml": "stsguard explain sts/db -n golden-edited -o yaml",
		"explain-plain.txt":   "stsguard explain db -n golden-plain",
		"explain-file.txt":    "kubectl get statefulsets,pods -o yaml | stsguard explain -f -",
		"scan.txt":            "stsguard scan -A -l golden",
		"scan-wide.txt":       "stsguard scan -n golden-edited -o wide --context local",
		"scan.json":           "stsguard scan -A -l golden -o json",
	} {
		golden.Check(t, "testdata/"+file, golden.Steady(edited.as(shared.Admin, script).succeeds().Output()))
	}
	for script, code := range map[string]int{
		"scan -n golden-edited": 1, "explain db -n golden-edited": 1, "scan -n golden-clean": 0, "explain db -n golden-plain": 0, "explain nothing": 2,
	} {
		edited.as(shared.Admin, "stsguard "+script+" --exit-code").exits(code)
	}
}

func TestScanSaysWhatItMayNotRead(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.as(s.Admin, `kubectl create role reader --verb=list --resource=statefulsets && kubectl create rolebinding reader --role=reader --user=$NS`).succeeds()
	eventually(t, "the role", func() bool { return s.as(s.Admin, "stsguard scan -n $NS --as=$NS").Code == 0 })
	s.as(s.Admin, "stsguard scan -n $NS --as=$NS").says("<unknown>", "could not read namespace "+s.name, "could not read the webhook configuration")
	s.as(s.Admin, "stsguard scan -A --as=$NS").exits(2).says("forbidden")

	require.NoError(t, s.Grant(s.name, harness.Rule("", "namespaces", "list")))
	s.as(s.Admin, "stsguard scan -A --as=$NS").succeeds().says("Store/db", "could not read the StatefulSets in namespace default: forbidden")
	s.as(s.Admin, "stsguard scan -A --as=$NS --exit-code").exits(2)
}

func TestScanPages(t *testing.T) {
	s := inParallel(t, "")
	const count = 510
	for i := range count {
		set := operator.StatefulSet(s.name, fmt.Sprint("db", i), operator.Spec{Image: "example/db:1"})
		_, err := s.sets(s.Admin).Create(t.Context(), set, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	var result explain.Result
	require.NoError(t, json.Unmarshal([]byte(s.as(s.Admin, "stsguard scan -n $NS -o json").succeeds().Stdout), &result))
	require.Len(t, result.Items, count)
	var fromYAML explain.Result
	require.NoError(t, yaml.UnmarshalStrict([]byte(s.as(s.Admin, "stsguard scan -n $NS -o yaml").succeeds().Stdout), &fromYAML))
	require.Len(t, fromYAML.Items, count)
	require.NoError(t, s.sets(s.Admin).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
}

func TestColourNeedsATerminal(t *testing.T) {
	s := inParallel(t, "").withSet("", replicas(1), partition(1))
	s.dev(setImage).warns("lower the partition")
	s.settle(0)
	onTerminal := func(script string) string {
		cmd := s.Admin.Command(`stsguard() { command stsguard "$@" -n ` + s.name + "; }; TERM=xterm " + script)
		terminal, err := pty.Start(cmd)
		require.NoError(t, err)
		defer terminal.Close()
		output, _ := io.ReadAll(terminal) // a terminal ends with an error
		require.NoError(t, cmd.Wait(), string(output))
		return string(output)
	}
	require.Contains(t, onTerminal("NO_COLOR= stsguard explain db"), "\x1b[33m[db-0 old]")
	require.NotContains(t, onTerminal("NO_COLOR=1 stsguard explain db"), "\x1b")
	require.Contains(t, onTerminal("NO_COLOR= stsguard wait db --timeout=1s || true"), "\x1b[33m[db-0 old]")
	s.as(s.Admin, "stsguard scan -n $NS").succeeds().omits("\x1b")
}

func TestItWorksAsAKubectlPlugin(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	link := `ln -sf "$(which stsguard)" "$1/kubectl-stsguard"; ln -sf "$(which stsguard)" "$1/kubectl_complete-stsguard"; PATH=$1:$PATH; command `
	dir := t.TempDir()
	s.as(s.Admin, link+"kubectl stsguard explain db -n $NS", dir).succeeds().says("Store/db")
	s.as(s.Admin, link+"kubectl stsguard scan --help", dir).says("kubectl stsguard scan")
	s.as(s.Admin, link+`kubectl __complete stsguard explain -n $NS ""`, dir).prints("db\n:4\n")
	s.as(s.Admin, `stsguard __complete scan -n ""`).says(s.name + "\n")
	s.as(s.Admin, `stsguard completion bash && stsguard version`).succeeds().says("__start_stsguard", "linux/")
}

func TestBadInputStopsStartUp(t *testing.T) {
	s := inParallel(t, "")
	for script, cause := range map[string]string{
		`stsguard serve --config <(printf 'mode: warn\nexemptions:\n  - user: [a]\n')`: "line 3: exemptions[0].user: unknown key",
		`stsguard serve --config /no/such/file`:                                        "/no/such/file",
		`stsguard serve --mode=loud`:                                                   `--mode: "loud" is not one of`,
		`stsguard serve --webhook-bind-address=9443`:                                   "--webhook-bind-address",
		`stsguard serve --cert-dir=/no/such/dir`:                                       "--cert-dir",
		`stsguard serve --kubeconfig=/no/such/file`:                                    "--kubeconfig",
		`stsguard scan --server=https://127.0.0.1:1 --token=none`:                      "127.0.0.1:1",
		`stsguard scan -o table`:                                                       "not one of json, yaml, wide",
		`KUBECONFIG=/dev/null stsguard scan`:                                           "no cluster to connect to",
		`printf 'kind: StatefulSet\nspec:\n\ta: b\n' | stsguard explain -f -`:          "standard input: line 3",
		`kubectl describe namespace $NS 2>/dev/null | stsguard explain -f -`:           "save one with: kubectl get statefulset NAME -o yaml",
		`echo '{kind: Service, metadata: {name: db}}' | stsguard explain -f -`:         "holds no StatefulSet",
	} {
		require.Equal(t, 1, strings.Count(s.dev(script).exits(2).says(cause).Output(), "\n"), script)
	}
}

func TestKubectlsConnectionFlags(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	const connect = `KUBECONFIG=/dev/null stsguard scan -n $NS --server="$1" --insecure-skip-tls-verify --token="$2"`
	s.dev(connect, s.Admin.Config.Host, s.Admin.Config.BearerToken).succeeds().says("Store/db")
	s.dev(connect, s.Admin.Config.Host, "wrong").exits(2).says("Unauthorized")
}
