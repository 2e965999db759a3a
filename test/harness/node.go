package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// apiAddress is the first Service address, at which pods look for the API server.
const apiAddress = "10.96.0.1"

// SleepImage only sleeps. It serves as the pods' sandbox too.
const SleepImage = "example/db:1"

const prepareNamespaces = `set -e
mount --make-rshared /
for dir in /run /var/lib /var/log; do mount -t tmpfs tmpfs $dir; done
hostname node
ip link set lo up
ip address add ` + apiAddress + `/32 dev lo`

const containerdConfig = `version = 2
[plugins."io.containerd.internal.v1.opt"]
path = "/var/lib/containerd-opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "` + SleepImage + `"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
containerd.snapshotter = "native"
cni.bin_dir = %q
cni.conf_dir = %q`

// No kube-proxy runs. The pods reach the API server by this route, and it reaches them by their endpoints.
const podNetwork = `{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods0", "isGateway": true,
	"ipam": {"type": "host-local", "subnet": "10.88.0.0/24", "routes": [{"dst": "10.96.0.0/24"}]}}]}`

const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
localStorageCapacityIsolation: false
failSwapOn: false
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
resolvConf: ""
# The API server has no client certificate to read logs with, and nothing else can reach this network.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
volumePluginDir: /var/lib/kubelet/volume-plugins`

// StartWithNode starts a control plane with one real node, which has the images of the given archives.
// It mounts over /run and /var, so it must run in user, mount, network, UTS, IPC and PID namespaces of its own.
func StartWithNode(binary, cniPlugins string, archives []string, kinds ...Kind) (*Cluster, error) {
	if os.Getppid() != 1 {
		return nil, errors.New("a node needs namespaces of its own")
	}
	if err := Run(exec.Command("bash", "-c", prepareNamespaces)).Err(); err != nil {
		return nil, err
	}
	c, err := startControlPlane(binary, kinds, layout{
		host: apiAddress, port: 443, controllers: "*",
		apiArgs: []string{"--service-cluster-ip-range=10.96.0.0/24", "--enable-aggregator-routing", "--kubelet-preferred-address-types=InternalIP"},
	})
	if err != nil {
		return nil, err
	}
	if err := c.startNode(cniPlugins, archives); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) startNode(cniPlugins string, archives []string) error {
	if err := WriteFiles(c.Dir, map[string][]byte{
		"containerd.toml": fmt.Appendf(nil, containerdConfig, cniPlugins, c.path("cni")), "cni/pods.conflist": []byte(podNetwork), "kubelet.yaml": []byte(kubeletConfig),
	}); err != nil {
		return err
	}
	containerd, err := StartProcess(c.path("containerd.log"), "containerd", "--config="+c.path("containerd.toml"))
	if err != nil {
		return err
	}
	c.onStop(containerd.Kill)
	if err := containerd.WaitReady(func() error { return c.Admin.Shell("ctr version").Err() }); err != nil {
		return err
	}
	for _, archive := range archives {
		if err := c.Admin.Shell(`ctr -n k8s.io images import --snapshotter=native --base-name=docker.io/library/stsguard "$1"`, archive).Err(); err != nil {
			return err
		}
	}
	if _, err := c.start("kube-scheduler", "--kubeconfig="+c.Admin.Kubeconfig, "--secure-port=0", "--leader-elect=false"); err != nil {
		return err
	}
	kubelet, err := c.start("kubelet", "--config="+c.path("kubelet.yaml"), "--kubeconfig="+c.Admin.Kubeconfig, "--node-ip="+apiAddress)
	if err != nil {
		return err
	}
	return kubelet.WaitReady(func() error { return c.Admin.Shell("kubectl wait node/node --for=condition=Ready --timeout=5s").Err() })
}
