package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The release that the docs describe.
const (
	Release          = "stsguard"
	ReleaseNamespace = "stsguard-system"
)

// Addon is the shipped chart, installed. With no kubelet and no kube-proxy,
// it runs the Deployment's pods as processes and stands behind the Service.
type Addon struct {
	// API is the replicas' way to the API server.
	API *Proxy

	cluster     *Cluster
	servicePort int
	mu          sync.Mutex
	replicas    []*Replica
	turn        int
	// routed ends when the route to the replicas is cut.
	routed context.Context
	cut    func()
}

// Install runs helm install with the given values. It starts no replica.
func (c *Cluster) Install(values string) (*Addon, error) {
	addon := &Addon{cluster: c, servicePort: FreePort(), API: c.newProxy()}
	addon.routed, addon.cut = context.WithCancel(c.ctx)
	// Under the restricted level, the API server would refuse the Deployment's pods if they asked for more.
	err := c.Namespace(ReleaseNamespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	err = errors.Join(err, addon.helm("install", values))
	if err != nil {
		return nil, err
	}
	service, err := c.Admin.CoreV1().Services(ReleaseNamespace).Get(c.ctx, Release, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(addon.servicePort)))
	if err != nil {
		return nil, err
	}
	c.onUninstall(func() { _ = listener.Close() })
	go addon.balance(listener)
	return addon, nil
}

// Guard installs the chart, starts one replica and waits until the API server calls it.
func (c *Cluster) Guard(values string) (*Addon, *Replica, error) {
	addon, err := c.Install(values)
	if err != nil {
		return nil, nil, err
	}
	replicas, err := addon.StartReplicas(1)
	if err != nil {
		return nil, nil, err
	}
	return addon, replicas[0], addon.WaitCalled()
}

// Upgrade runs helm upgrade with the given values.
func (a *Addon) Upgrade(values string, flags ...string) error {
	return a.helm(strings.Join(append([]string{"upgrade"}, flags...), " "), values)
}

func (a *Addon) helm(verb, values string) error {
	file := a.cluster.path("values.yaml")
	if err := os.WriteFile(file, []byte(values), 0o600); err != nil {
		return err
	}
	// Most tests need a kind that the guard may not read, whatever earlier tests have left in the cluster.
	if !strings.Contains(values, "discoverOwners") {
		verb += " --set rbac.discoverOwners=false"
	}
	// Port 443 would need root.
	return a.cluster.Admin.Shell(fmt.Sprintf(`helm %s %s deploy/chart -n %s -f "$1" --set service.port=%d`,
		verb, Release, ReleaseNamespace, a.servicePort), file).Err()
}

// WaitCalled waits until stsguard doctor is content.
func (a *Addon) WaitCalled() error {
	return Eventually(func() error { return a.cluster.Admin.Shell("stsguard doctor").Err() })
}

// balance hands each connection to the next replica that is in service.
func (a *Addon) balance(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			defer context.AfterFunc(a.routed, func() { _ = client.Close() })()
			backend, err := net.Dial("tcp", a.nextBackend())
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(backend, client)
				_ = backend.Close()
			}()
			_, _ = io.Copy(client, backend)
		}()
	}
}

func (a *Addon) nextBackend() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.turn++
	if len(a.replicas) == 0 {
		return ""
	}
	return a.replicas[a.turn%len(a.replicas)].Address
}

// Cut ends the route from the API server to the replicas, open connections included.
func (a *Addon) Cut() { a.cut() }

// Withdraw takes a replica out of the Service. Open connections stay.
func (a *Addon) Withdraw(replica *Replica) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.replicas = slices.DeleteFunc(a.replicas, func(r *Replica) bool { return r == replica })
}

// StartReplicas starts replicas all at once, and puts each in service when it is ready.
func (a *Addon) StartReplicas(count int) ([]*Replica, error) {
	replicas := make([]*Replica, count)
	for i := range replicas {
		var err error
		replicas[i], err = a.launch()
		if err != nil {
			return nil, err
		}
	}
	for _, replica := range replicas {
		if err := replica.WaitReady(replica.Ready); err != nil {
			return nil, err
		}
		a.mu.Lock()
		a.replicas = append(a.replicas, replica)
		a.mu.Unlock()
	}
	return replicas, nil
}

// launch runs the Deployment's container with its own arguments, volumes and ServiceAccount.
func (a *Addon) launch() (*Replica, error) {
	c := a.cluster
	deployment, err := c.Admin.AppsV1().Deployments(ReleaseNamespace).Get(c.ctx, Release, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pod := deployment.Spec.Template.Spec
	replica := &Replica{Address: Loopback(FreePort()), metrics: Loopback(FreePort()), health: Loopback(FreePort())}
	replica.Root, err = os.MkdirTemp(c.Dir, "pod-")
	if err != nil {
		return nil, err
	}
	args := slices.Clone(pod.Containers[0].Args)
	for _, mount := range pod.Containers[0].VolumeMounts {
		if err := c.mount(pod, mount.Name, replica.Root+mount.MountPath); err != nil {
			return nil, err
		}
		for i := range args {
			args[i] = strings.Replace(args[i], "="+mount.MountPath, "="+replica.Root+mount.MountPath, 1)
		}
	}
	account, err := c.Token(ReleaseNamespace, pod.ServiceAccountName, nil)
	if err == nil {
		account, err = a.API.carry(account)
	}
	if err != nil {
		return nil, err
	}
	replica.Process, err = StartProcess(replica.Root+"/log", c.Binary, append(args, "--kubeconfig="+account.Kubeconfig,
		"--webhook-bind-address="+replica.Address, "--metrics-bind-address="+replica.metrics, "--health-probe-bind-address="+replica.health)...)
	if err == nil {
		c.onUninstall(replica.Kill)
	}
	return replica, err
}
