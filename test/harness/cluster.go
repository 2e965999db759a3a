package harness

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Cluster is etcd, kube-apiserver with RBAC, and kube-controller-manager.
type Cluster struct {
	Dir string
	// Binary is the stsguard under test.
	Binary string
	// Admin is a cluster admin. Dev may write StatefulSets, and no owner.
	Admin, Dev *Client

	server      string
	layout      layout
	ca          []byte
	apiServer   *Process
	controllers *Process
	apiArgs     []string
	ctx         context.Context
	cleanups    []func()
	// uninstalls end what belongs to one installation of the guard.
	uninstalls []func()
}

// seldomCollect trades memory for CPU in Kubernetes' own servers, and neverCollect in programs that end within seconds.
const seldomCollect, neverCollect = "GOGC=300", "GOGC=off"

// layout is where a control plane listens, and what it runs.
type layout struct {
	host        string
	port        int
	gates       string
	apiArgs     []string
	controllers string
}

// Start starts a control plane that serves the given owner kinds.
func Start(binary string, kinds ...Kind) (*Cluster, error) {
	return StartWithGates(binary, "", kinds...)
}

// StartWithGates is Start with feature gates, such as "MaxUnavailableStatefulSet=true".
func StartWithGates(binary, gates string, kinds ...Kind) (*Cluster, error) {
	c, err := startControlPlane(binary, kinds, layout{
		host: "127.0.0.1", port: FreePort(), gates: gates,
		// With cluster IPs on loopback, the API server reaches a Service as it would in a cluster.
		apiArgs:     []string{"--service-cluster-ip-range=127.0.10.0/24", "--disable-admission-plugins=ServiceAccount", "--allow-privileged"},
		controllers: "statefulset,garbagecollector,namespace,deployment,replicaset,daemonset,horizontalpodautoscaling",
	})
	if err == nil {
		c.runKubelet()
	}
	return c, err
}

func startControlPlane(binary string, kinds []Kind, layout layout) (_ *Cluster, err error) {
	c := &Cluster{Binary: binary, layout: layout}
	c.Dir, err = os.MkdirTemp("", "stsguard-cluster-")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.ctx, c.cleanups = ctx, []func(){func() { _ = os.RemoveAll(c.Dir) }}
	// The kinds come before the controllers, as the garbage collector looks for new ones only twice a minute.
	for _, step := range []func() error{c.startAPIServer, func() error { return c.AddKinds(kinds...) }, c.startControllers, c.admitDevelopers} {
		if err := step(); err != nil {
			cancel()
			c.Stop()
			return nil, err
		}
	}
	c.onStop(cancel)
	return c, nil
}

// Stop ends every process and removes the cluster's files.
func (c *Cluster) Stop() {
	c.endInstallations()
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
}

func (c *Cluster) onStop(cleanup func()) { c.cleanups = append(c.cleanups, cleanup) }

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *Cluster) start(tool string, args ...string) (*Process, error) {
	program, err := Tool(tool)
	if err != nil {
		return nil, err
	}
	process, err := StartProcess(c.path(tool+".log"), "env", append([]string{seldomCollect, program}, args...)...)
	if err == nil {
		c.onStop(process.Kill)
	}
	return process, err
}

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    verbs: [update, patch]
    resources: [{group: apps, resources: [statefulsets, statefulsets/scale]}, {resources: [secrets, configmaps]}]`

func (c *Cluster) startAPIServer() error {
	etcd := "http://" + Loopback(FreePort())
	if _, err := c.start("etcd", "--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--listen-client-urls="+etcd,
		"--advertise-client-urls="+etcd, "--listen-peer-urls=http://"+Loopback(FreePort())); err != nil {
		return err
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey(c.layout.host, nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	port, adminToken := strconv.Itoa(c.layout.port), rand.Text()
	c.server, c.ca = "https://"+net.JoinHostPort(c.layout.host, port), certificate
	for name, content := range map[string][]byte{
		"server.crt": certificate, "server.key": key, "signing.key": signingKey, "audit.yaml": []byte(auditPolicy),
		"tokens.csv": []byte(adminToken + ",admin@example.com,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}
	c.apiArgs = append([]string{
		"--etcd-servers=" + etcd, "--bind-address=" + c.layout.host, "--advertise-address=" + c.layout.host, "--secure-port=" + port,
		"--tls-cert-file=" + c.path("server.crt"), "--tls-private-key-file=" + c.path("server.key"), "--cert-dir=" + c.Dir,
		"--token-auth-file=" + c.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path("signing.key"), "--service-account-signing-key-file=" + c.path("signing.key"),
		"--audit-policy-file=" + c.path("audit.yaml"), "--audit-log-path=" + c.path("audit.log"),
		"--endpoint-reconciler-type=none", "--feature-gates=" + c.layout.gates,
	}, c.layout.apiArgs...)
	c.Admin, err = c.newClient(c.server, c.ca, &clientcmdapi.AuthInfo{Token: adminToken})
	if err != nil {
		return err
	}
	return c.launchAPIServer()
}

func (c *Cluster) launchAPIServer() (err error) {
	c.apiServer, err = c.start("kube-apiserver", c.apiArgs...)
	if err != nil {
		return err
	}
	return c.apiServer.WaitReady(func() error { return c.Admin.Discovery().RESTClient().Get().AbsPath("/readyz").Do(c.ctx).Error() })
}

// FreezeAPIServer stops the API server's process until thaw is called.
func (c *Cluster) FreezeAPIServer() (thaw func()) {
	c.apiServer.Signal(syscall.SIGSTOP)
	return func() { c.apiServer.Signal(syscall.SIGCONT) }
}

// RestartAPIServer kills the API server and waits for a new one.
func (c *Cluster) RestartAPIServer() error {
	c.apiServer.Kill()
	return c.launchAPIServer()
}

func (c *Cluster) startControllers() error {
	identity, err := c.Person("system:kube-controller-manager")
	if err != nil {
		return err
	}
	c.controllers, err = c.start("kube-controller-manager", "--kubeconfig="+identity.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--feature-gates="+c.layout.gates,
		"--use-service-account-credentials", "--kube-api-qps=200", "--kube-api-burst=400", "--horizontal-pod-autoscaler-sync-period=1s",
		"--root-ca-file="+c.path("server.crt"), "--controllers="+c.layout.controllers)
	if err != nil {
		return err
	}
	return c.controllers.WaitReady(func() error {
		_, err := c.Admin.CoreV1().ServiceAccounts("kube-system").Get(c.ctx, "statefulset-controller", metav1.GetOptions{})
		return err
	})
}

// StopControllers ends kube-controller-manager, for work that it would only slow down.
func (c *Cluster) StopControllers() { c.controllers.Kill() }

func (c *Cluster) admitDevelopers() (err error) {
	c.Dev, err = c.Person("dev@example.com",
		Rule("", "secrets,configmaps,pods,events", "*"), Rule("", "namespaces", "get,list,watch,patch"), Rule("apps", "controllerrevisions", "list"))
	return err
}

// AuditLog returns the API server's audit events on updates, one JSON object a line.
func (c *Cluster) AuditLog() string {
	data, _ := os.ReadFile(c.path("audit.log")) // nothing yet
	return string(data)
}
