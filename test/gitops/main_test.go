//go:build gitops

// Package gitops runs the recipes of deploy/examples, and the flux and argocd commands that stsguard prints, against the real controllers.
package gitops

import (
	"errors"
	"fmt"
	"net"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

// argoNamespace is not argocd, which is where stsguard looks first.
const argoNamespace = "gitops"

const guardValues = `{rolloutChecks: {settle: 3s}, rbac: {extraOwners: [{group: example.com, resources: [dbs]}]}, config: {operators: [` + operator.Profile + `]}}`

// platform is a cluster with the guard, the example operator, Flux, Argo CD and a Git server.
type platform struct {
	*harness.Cluster
	operator *harness.Client
	addon    *harness.Addon
	guard    *harness.Replica
	gitURL   string
	servers  []*harness.Process
}

var site platform

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	programs, crds := os.Getenv("STSGUARD_GITOPS_PROGRAMS"), os.Getenv("STSGUARD_GITOPS_CRDS")
	if programs == "" || crds == "" {
		return errors.New("run make test-gitops with PROGRAMS and CRDS, as docs/development.md says")
	}
	// Argo CD's controller listens on every address, and has no flag against that.
	if interfaces, err := net.Interfaces(); err != nil || len(interfaces) == 0 || hasMoreThanLoopback(interfaces) {
		return errors.Join(err, errors.New("these tests run only in a network namespace that has nothing but loopback"))
	}
	dir, err := os.MkdirTemp("", "stsguard-gitops-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, err := harness.Build(dir)
	if err != nil {
		return err
	}
	if site.Cluster, err = harness.Start(binary, harness.DB()); err != nil {
		return err
	}
	defer site.stop()
	if err := errors.Join(os.Setenv("PATH", programs+":"+os.Getenv("PATH")), site.start(crds)); err != nil {
		return err
	}
	if code := m.Run(); code != 0 {
		return fmt.Errorf("tests failed with code %d\n%s", code, site.Admin.Shell(`grep -h '"level":"error"' ~/*-{controller,server}.log | tail -n 20 | cut -c -600`).Output())
	}
	return nil
}

func hasMoreThanLoopback(interfaces []net.Interface) bool {
	for _, one := range interfaces {
		if one.Flags&net.FlagUp != 0 && one.Flags&net.FlagLoopback == 0 {
			return true
		}
	}
	return false
}

func (p *platform) start(crds string) (err error) {
	if err := p.Admin.Shell(`kubectl create -f "$1" && kubectl wait --for=condition=Established crd --all`, crds).Err(); err != nil {
		return err
	}
	if p.operator, err = p.StartOperator(); err != nil {
		return err
	}
	if p.addon, p.guard, err = p.Guard(guardValues); err != nil {
		return err
	}
	return errors.Join(p.serveGit(), p.startFlux(), p.startArgoCD())
}

func (p *platform) stop() {
	for _, server := range p.servers {
		server.Kill()
	}
	p.Stop()
}

func (p *platform) serveGit() error {
	git, err := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + p.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	p.gitURL = httptest.NewServer(backend).URL
	return err
}

// serve runs a command of the shell until the tests end.
func (p *platform) serve(name, command string) error {
	environment := []string{
		"KUBECONFIG=" + p.Admin.Kubeconfig, "HOME=" + p.Dir, "TMPDIR=" + p.Dir, "PATH=" + os.Getenv("STSGUARD_TOOLS") + ":" + os.Getenv("PATH"),
		"ARGOCD_BINARY_NAME=" + name, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_PLUGINSOCKFILEPATH=" + p.Dir,
	}
	server, err := harness.StartProcess(filepath.Join(p.Dir, name+".log"), "env", append(environment, "bash", "-c", "exec "+command)...)
	if err == nil {
		p.servers = append(p.servers, server)
	}
	return err
}

func freeAddress() string { return harness.Loopback(harness.FreePort()) }

func freePort() string { return strconv.Itoa(harness.FreePort()) }

func (p *platform) startFlux() error {
	flags := func() string { return " --metrics-addr=0 --concurrent=8 --health-addr=" + freeAddress() }
	storage := freeAddress()
	return errors.Join(
		p.serve("source-controller", "source-controller --storage-path=$(mktemp -d) --storage-addr="+storage+" --storage-adv-addr="+storage+flags()),
		p.serve("helm-controller", "helm-controller --requeue-dependency=2s"+flags()),
		p.serve("kustomize-controller", "kustomize-controller --requeue-dependency=2s"+flags()),
	)
}

func (p *platform) startArgoCD() error {
	const settings = `kubectl create namespace $1 && sed "s/namespace: argocd/namespace: $1/" deploy/examples/argocd-cm.yaml | kubectl apply -f - &&
		kubectl label -n $1 configmap argocd-cm app.kubernetes.io/part-of=argocd && kubectl create -n $1 secret generic argocd-secret &&
		kubectl create -n $1 -f - <<<'{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default},
			spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}}'`
	redis, repo, api := freePort(), freePort(), freePort()
	cache := " --redis=127.0.0.1:" + redis
	clients := cache + " --namespace=" + argoNamespace + " --repo-server-plaintext --repo-server=127.0.0.1:" + repo
	return errors.Join(
		p.Admin.Shell(settings, argoNamespace).Err(),
		p.serve("redis", "redis-server --bind 127.0.0.1 --save '' --port "+redis),
		p.serve("argocd-repo-server", "argocd --disable-tls --client-ca-path= --address=127.0.0.1 --port="+repo+" --metrics-port="+freePort()+cache),
		p.serve("argocd-server", "argocd --insecure --disable-auth --address=127.0.0.1 --port="+api+" --metrics-port="+freePort()+clients),
		p.serve("argocd-application-controller", "argocd --metrics-port="+freePort()+clients),
		os.Setenv("ARGOCD_OPTS", "--plaintext --server 127.0.0.1:"+api),
		harness.Eventually(func() error { return p.Admin.Shell("argocd app list").Err() }),
	)
}
