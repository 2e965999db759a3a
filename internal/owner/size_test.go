package owner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// The guard keeps every owner, so a list of the database's own data must not stay in memory.
func TestALongListIsKeptOnlyIfItMayBeOneOfPools(t *testing.T) {
	sizeWith := func(key string) int {
		items := make([]string, 4000)
		for i := range items {
			items[i] = fmt.Sprintf(`{"name":"item-%d",%q:3}`, i, key)
		}
		resource, err := object.Parse([]byte(`{"apiVersion":"example.com/v1","metadata":{"name":"db"},"spec":{"items":[` + strings.Join(items, ",") + `]}}`))
		require.NoError(t, err)
		return owner.Read(resource, &config.Profile{}).Size()
	}
	require.Less(t, sizeWith("size"), 4<<10)
	require.Greater(t, sizeWith("replicas"), 400<<10)
}
