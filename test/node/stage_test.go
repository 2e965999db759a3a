//go:build node && linux

package node

import (
	"os"
	"os/exec"
	"path/filepath"

	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/stsguard/stsguard/test/harness"
)

// stage puts into dir all that the test needs. Inside its namespaces it is another
// user, who may not be able to read the repository.
func stage(dir string) error {
	if err := os.Mkdir(filepath.Join(dir, "released"), 0o750); err != nil {
		return err
	}
	if err := harness.CheckOut(harness.LastRelease, filepath.Join(dir, "released")); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	copies := []string{self}
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl", "helm"} {
		tool, err := harness.Tool(name)
		if err != nil {
			return err
		}
		copies = append(copies, tool)
	}
	const script = `set -e; stage=$1; shift
		mkdir "$stage/bin" "$stage/tmp"
		cp -L "$@" "$stage/bin"
		cp -L "${STSGUARD_HELM3:?must name the program of Helm 3}" "$stage/bin/helm3"
		cp -r --parents go.mod deploy/chart deploy/examples test/demo/db.yaml "$stage"
		go build -o "$stage/bin/" ./cmd/stsguard ./test/node/sleep
		tar -cf "$stage/sleep-layer.tar" -C "$stage/bin" --mode=755 --owner=0 --group=0 sleep
		image() {
			go run -C "$1" ./hack/release -version "$(sed -n 's/^appVersion: //p' "$1/deploy/chart/Chart.yaml")" -platforms "linux/$(go env GOARCH)" -out "$stage/$2" image
			tar -cf "$stage/$2.tar" -C "$stage/$2/image" .
		}
		image "$stage/released" released-image
		image "$PWD" current-image`
	cmd := exec.Command("bash", append([]string{"-c", script, "bash", dir}, copies...)...)
	cmd.Dir, cmd.Env = harness.Root(), append(os.Environ(), "CGO_ENABLED=0")
	if err := harness.Run(cmd).Err(); err != nil {
		return err
	}
	if err := writeSleepImage(dir); err != nil {
		return err
	}
	return harness.Run(exec.Command("chmod", "-R", "a+rX", dir)).Err()
}

func writeSleepImage(dir string) error {
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Entrypoint: []string{"/sleep"}, User: "65535"},
	})
	if err != nil {
		return err
	}
	layer, err := tarball.LayerFromFile(filepath.Join(dir, "sleep-layer.tar"))
	if err != nil {
		return err
	}
	image, err = mutate.AppendLayers(image, layer)
	if err != nil {
		return err
	}
	tagged := map[name.Reference]v1.Image{
		name.MustParseReference(harness.SleepImage): image,
		name.MustParseReference("example/db:2"):     image,
		name.MustParseReference("example/db:3"):     image,
	}
	return tarball.MultiRefWriteToFile(filepath.Join(dir, "sleep-image.tar"), tagged)
}
