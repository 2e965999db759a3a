package owner_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/owner"
)

// items is a spec whose list has so many items, each with a name and one more member.
func items(count int, member string) string {
	all := make([]string, count)
	for i := range all {
		all[i] = fmt.Sprintf("{name: p%d, %s}", i, member)
	}
	return "{items: [" + strings.Join(all, ", ") + "]}"
}

// The guard keeps every owner, so a list of the database's own data must not stay in memory.
func TestALongListIsKeptOnlyIfItMayBeOneOfPools(t *testing.T) {
	for member, isKept := range map[string]bool{"size: 3": false, "size: 1Gi": true, "replicaCount: 3": true, "instances: 3": true} {
		assert.Equal(t, isKept, read(t, store(t, "spec: "+items(100, member)), "").Size() > 4<<10, member)
	}
	profiled := read(t, store(t, "spec: "+items(100, "size: 3")), "components: [{itemAfter: '-', replicas: 'spec.items[].size'}]")
	assert.Equal(t, "3", profiled.At(owner.ParsePath("spec.items[].size", "p99")).Value())
}

func TestAWatchKeepsOnlyASmallOwnerWhole(t *testing.T) {
	assert.False(t, read(t, store(t, "spec: "+items(10, "replicas: 3")), "").Slim().IsSlim)
	assert.Less(t, read(t, store(t, "spec: "+items(400, "replicas: 3")), "").Slim().Size(), 4<<10)
}

// allocated counts bytes. They stand for time, which a busy machine would blur.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestTheWorkGrowsInLineWithTheOwner(t *testing.T) {
	work := func(pools int) uint64 {
		var c tieCase
		var own, others []string
		for i := range pools {
			own = append(own, fmt.Sprintf("p%d: {replicas: 2, template: {chief: {resources: %s}}}", i, twoGi))
			others = append(others, fmt.Sprintf("q%d: {image: 'example/db:1', storage: {size: 1Gi}, template: {chief: {env: %s}}}", i, fast))
			c.workloads = append(c.workloads, set(fmt.Sprint("app-p", i), 2))
		}
		c.spec = fmt.Sprintf("{tiers: {%s}, tenants: {%s}}", strings.Join(own, ", "), strings.Join(others, ", "))
		of, read, workloads := c.read(t)
		return allocated(func() { owner.TieFields(of, read, workloads, nil) })
	}
	require.Less(t, work(280), 5*work(70))
}

func TestAListOfPoolsIsSearchedOnce(t *testing.T) {
	work := func(pools int) uint64 {
		c := tieCase{spec: items(pools, "replicas: 2")}
		for i := range pools {
			c.workloads = append(c.workloads, set(fmt.Sprint("app-p", i), 2))
		}
		tree := c.tree(t)
		return allocated(func() { tree.Lost(nil) })
	}
	require.Less(t, work(40), 6*work(10))
}

func TestOnlyAFieldWithTheRightKeyHasItsPathSpeltOut(t *testing.T) {
	large := read(t, store(t, "spec: "+items(100, "image: 'db:1'")), "")
	ofKey := func(key string) uint64 { return allocated(func() { large.IsImageOrQuantity("spec." + key) }) }
	require.Less(t, 2*ofKey("password"), ofKey("image"))
}
