package chain_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestWhichRevisionIsTheWantedOne(t *testing.T) {
	const (
		commit  = "4f2a9c1e0b7d3a5c6e8f9a0b1c2d3e4f5a6b7c8d"
		release = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop, namespace: shop, generation: 1},
			status: {observedGeneration: 1, inventory: {}, conditions: [{type: Ready, status: 'True'}]}}`
	)
	settings, err := config.Load("")
	require.NoError(t, err)
	for _, row := range []struct {
		wanted, applied string
		matches         bool
	}{
		{commit, "main@sha1:" + commit, true},
		{"4F2A9C1", "main@sha1:" + commit, true},
		{"main@sha1:4f2a9c1", commit, true},
		{"4f2a9c1", "feature/x/" + commit, true},
		{"2a9c1e0", "main@sha1:" + commit, false},
		{"beef", "beef@sha1:" + commit, false},
		{commit, "1.4.0+4f2a9c1e0b7d", true},
		{commit, "1.4.0+4f2a9c1e0b7d.3", true},
		{"4f2a9c1e0b7e", "1.4.0+4f2a9c1e0b7d", false},
		{"4f2a9c1", "1.4.0+4", false},
		{"v1.4.0", "1.4.0+4f2a9c1e0b7d", true},
		{"1.4.0", "v1.4.0@sha1:" + commit, true},
		{"1.4.0", "1.4.0-rc.1", false},
		{"1.4.1", "1.4.10", false},
		{"1.4.0+2", "1.4.0+1", false},
		{"1.4.0", "", false},
	} {
		var wanted chain.WantedRevision
		require.NoError(t, wanted.Set(row.wanted))
		contents, err := cluster.ReadManifest(strings.NewReader(apistub.With(release, "status: {history: [{chartVersion: '"+row.applied+"'}]}")))
		require.NoError(t, err)
		target := chain.Target{Ref: contents.CustomResources[0].Ref, Revision: wanted}
		node := chain.Assess(t.Context(), cluster.NewFile(contents, settings.Catalog), target, chain.Options{Settings: settings.Settings})
		require.Equal(t, row.matches, node.Done, "%+v: %s", row, node.Summary)
	}
	for _, moving := range []string{"", "main", "HEAD", "1.4", "abc", "refs/heads/main"} {
		require.Error(t, new(chain.WantedRevision).Set(moving), moving)
	}
}
