//go:build node && linux

package node

import (
	"strings"

	"github.com/stretchr/testify/require"
)

// incident upgrades the example chart while its operator holds the partition, and again once it does not.
// waiting ends the helm command, and takes the timeout as $1.
func (r rig) incident(helm, waiting string) {
	namespace := "by-" + helm
	require.NoError(r.t, r.Namespace(namespace, nil))
	upgrade := "export HELM_NAMESPACE=" + namespace + "; " + helm + ` upgrade --install graph deploy/examples/chart --set "$2"` + waiting
	images := func() []string {
		return strings.Fields(r.run(`kubectl get pods -n "$1" -o jsonpath='{.items[*].spec.containers[0].image}'`, namespace))
	}
	r.run(upgrade, "2m", "keepsPartition=true")

	held := r.Admin.Shell(upgrade, "10s", "keepsPartition=true,image=example/db:2")
	require.Equal(r.t, 1, held.Code, held.Output())
	require.Contains(r.t, held.Output(), "PartitionHolds")
	require.Equal(r.t, []string{"example/db:1", "example/db:1", "example/db:1"}, images())

	r.run(upgrade, "2m", "keepsPartition=false,image=example/db:3")
	require.Equal(r.t, []string{"example/db:3", "example/db:3", "example/db:3"}, images())
	r.run(helm + " uninstall graph -n " + namespace)
}
