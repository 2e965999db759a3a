package e2e

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

// build runs a script at the top of the repository, with the caller's Go caches.
func build(t *testing.T, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("nice", append([]string{"bash", "-euo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir, cmd.Env = harness.Root(), append(os.Environ(), "CGO_ENABLED=0", "PATH="+os.Getenv("STSGUARD_TOOLS")+":"+os.Getenv("PATH"))
	result := harness.Run(cmd)
	require.NoError(t, result.Err())
	return result.Stdout
}

// Only this machine's platform is built: each further one takes minutes.
const release = "go run ./hack/release -version v9.8.7 -platforms linux/" + runtime.GOARCH + ` -out "$1" `

func fromArchive(t *testing.T) string {
	dir := t.TempDir()
	build(t, release+`dist; cd "$1"; sha256sum -c SHA256SUMS; tar -xzf stsguard_9.8.7_linux_*.tar.gz; test -s LICENSE`, dir)
	require.Contains(t, build(t, `helm template "$1/stsguard-9.8.7.tgz" --kube-version=1.30.0`, dir), `image: "stsguard:v9.8.7"`)
	return filepath.Join(dir, "stsguard")
}

func fromImage(t *testing.T) string {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	dir, repository := t.TempDir(), server.Listener.Addr().String()+"/stsguard"
	build(t, `DOCKER_CONFIG="$1" `+release+`-push "$2" image; test -s "$1/image/oci-layout"`, dir, repository)

	tag, err := name.NewTag(repository + ":v9.8.7")
	require.NoError(t, err)
	image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	require.NoError(t, err)
	require.NoError(t, validate.Image(image))
	settings, err := image.ConfigFile()
	require.NoError(t, err)
	require.Equal(t, "65532:65532", settings.Config.User)

	files := tar.NewReader(mutate.Extract(image))
	header, err := files.Next()
	require.NoError(t, err)
	require.Equal(t, settings.Config.Entrypoint, []string{"/" + header.Name})
	content, err := io.ReadAll(files)
	require.NoError(t, err)
	program, err := elf.NewFile(bytes.NewReader(content))
	require.NoError(t, err)
	require.Nil(t, program.Section(".interp"), "the binary is not static")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "stsguard"), content, header.FileInfo().Mode()))
	return filepath.Join(dir, "stsguard")
}

// fromGoInstall has git fetch the module's address from a local repository.
// Its own module cache keeps the made-up version out of the caller's.
func fromGoInstall(t *testing.T) string {
	dir := t.TempDir()
	build(t, `git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -cf "$1/source.tar"
		downloads=$(go env GOMODCACHE)/cache/download
		cd "$1"; mkdir source; tar -xf source.tar -C source; cd source
		git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm source; git tag v0.8.7; cd ..
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$1/source.insteadOf" GIT_CONFIG_VALUE_0=https://github.com/stsguard/stsguard
		export GOMODCACHE=$1/modules GOFLAGS="-modcacherw -trimpath" GOBIN=$1 GOSUMDB=off GOPRIVATE=github.com/stsguard GOPROXY=file://$downloads,$(go env GOPROXY)
		go install github.com/stsguard/stsguard/cmd/stsguard@v0.8.7`, dir)
	return filepath.Join(dir, "stsguard")
}

func TestPackagedBinariesGuard(t *testing.T) {
	own := ownSite(t)
	require.NoError(t, own.AddKinds(harness.KindOf(nebulaKind)))
	var err error
	own.addon, err = own.Install("")
	require.NoError(t, err)
	for source, obtain := range map[string]func(*testing.T) string{"an archive": fromArchive, "the image": fromImage, "go install": fromGoInstall} {
		t.Run(source, func(t *testing.T) {
			own.Binary = obtain(t)
			own.replaceGuard(t)
			require.NoError(t, own.addon.WaitCalled())
			s := own.space(t, "", "").withSet(nebulaKind, asNebulaStoraged)
			s.dev("cd / && stsguard version && stsguard doctor").succeeds().says(".8.7 linux", ".8.7, default mode")
			s.dev("kubectl scale statefulset db --replicas=2").isDenied("spec.storaged.replicas")
		})
	}
}

func TestToolsAreFetchedWithChecksums(t *testing.T) {
	t.Parallel()
	site := t.TempDir()
	build(t, `cd "$1"; arch=$2; mkdir -p work/linux-$arch work/etcd-v3.5.21-linux-$arch get.helm.sh
		k=dl.k8s.io/release/v1.0.0/bin/linux/$arch; e=github.com/etcd-io/etcd/releases/download/v3.5.21; mkdir -p $k $e
		for file in $k/kubectl $k/kube-apiserver work/linux-$arch/helm work/etcd-v3.5.21-linux-$arch/etcd; do printf '#!/bin/sh\necho %s\n' ${file##*/} > $file; done
		sha256sum $k/kubectl | cut -c1-64 | tr -d '\n' > $k/kubectl.sha256; cp $k/kubectl.sha256 $k/kube-apiserver.sha256
		h=helm-v2.0.0-linux-$arch.tar.gz; tar -czf get.helm.sh/$h -C work linux-$arch; (cd get.helm.sh; sha256sum $h > $h.sha256sum)
		tar -czf $e/etcd-v3.5.21-linux-$arch.tar.gz -C work etcd-v3.5.21-linux-$arch; (cd $e; touch other.zip; sha256sum *.* > SHA256SUMS)`, site, runtime.GOARCH)
	server := httptest.NewServer(http.FileServer(http.Dir(site)))
	defer server.Close()
	fetch := func(script string) outcome {
		cmd := exec.Command("bash", "-c", script)
		cmd.Dir, cmd.Env = harness.Root(), append(os.Environ(), "STSGUARD_TOOLS=", "STSGUARD_MIRROR="+server.URL,
			"STSGUARD_TOOLS_CACHE="+t.TempDir(), "KUBERNETES_VERSION=1.0.0", "HELM_VERSION=2.0.0")
		return outcome{t, harness.Run(cmd)}
	}
	fetch(`bin=$(hack/tools.sh kubectl helm etcd) && $bin/kubectl && $bin/helm && $bin/etcd`).succeeds().says("kubectl\nhelm\netcd\n")
	fetch("hack/tools.sh kube-apiserver").exits(1).says("the checksum of kube-apiserver is")
	fetch("hack/tools.sh kube-controller-manager").exits(1).says("could not download kube-controller-manager")
	fetch("STSGUARD_TOOLS=/nowhere hack/tools.sh etcd").exits(1).says("STSGUARD_TOOLS=/nowhere lacks etcd")
}
