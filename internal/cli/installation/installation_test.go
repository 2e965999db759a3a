package installation_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/cli/installation"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/apistub"
)

func inWarnMode(t *testing.T) *apistub.Server {
	t.Helper()
	return apistub.New(t, apistub.Installed(t, "../../../deploy/manifests/stsguard.yaml", "    mode: enforce", "    mode: warn")...)
}

func look(t *testing.T, api *apistub.Server, configPath string) (found installation.Found, missed string) {
	t.Helper()
	found, err := installation.Read(t.Context(), api.Client, configPath, func(what string, _ error) { missed += what })
	require.NoError(t, err)
	return found, missed
}

func TestTheInstallationIsFoundWithItsConfig(t *testing.T) {
	found, missed := look(t, inWarnMode(t), "")
	require.Empty(t, missed)
	require.Equal(t, config.Warn, found.Config.Mode)
	require.Equal(t, "stsguard-system/stsguard", found.Installation.Service().String())
	require.Equal(t, "stsguard-system/stsguard-tls", found.Installation.Secret().String())
	require.True(t, found.Installation.Selects(map[string]string{"kubernetes.io/metadata.name": "shop"}))
	require.False(t, found.Installation.Selects(map[string]string{"kubernetes.io/metadata.name": "kube-system"}))
	require.False(t, found.Installation.Selects(map[string]string{"stsguard.io/mode": "off"}))
}

func TestANamedFileReplacesTheInstalledConfig(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(file, []byte("mode: annotate"), 0o600))
	found, _ := look(t, inWarnMode(t), file)
	require.Equal(t, config.Annotate, found.Config.Mode)
}

func TestWhatCannotBeReadIsUnknownAndNotAbsent(t *testing.T) {
	found, _ := look(t, apistub.New(t), "")
	require.Equal(t, advice.NotInstalled, found.State)

	api := inWarnMode(t)
	api.Refuses["configmaps"] = http.StatusForbidden
	found, missed := look(t, api, "")
	require.Empty(t, found.Config.Mode)
	require.Contains(t, missed, "the installed config")

	api.Refuses["validatingwebhookconfigurations"] = http.StatusForbidden
	found, missed = look(t, api, "")
	require.Equal(t, advice.MaybeInstalled, found.State)
	require.Contains(t, missed, "unknown whether stsguard is installed")

	api.Refuses["validatingwebhookconfigurations"] = http.StatusInternalServerError
	_, err := installation.Read(t.Context(), api.Client, "", func(string, error) {})
	require.Error(t, err)
}

func TestOnlyTheGuardsOwnPodsAreListed(t *testing.T) {
	api := inWarnMode(t)
	const labelled = "labels: {app.kubernetes.io/name: stsguard}"
	api.Add(`{apiVersion: v1, kind: Pod, metadata: {name: guard, namespace: stsguard-system, `+labelled+`}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: neighbour, namespace: stsguard-system}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: namesake, namespace: shop, `+labelled+`}}`)
	pods, err := installation.Pods(t.Context(), api.Client)
	require.NoError(t, err)
	require.Len(t, pods, 1)
	require.Equal(t, "guard", pods[0].Name)
}
