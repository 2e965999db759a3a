package owner_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/test/apistub"
)

// updateCase replaces an owner's spec. It wants what that means for each workload, as describeEffect says it.
type updateCase struct {
	from, to, profile string
	// workloads is the set app by default.
	workloads []string
	want      []string
}

func checkUpdates(t *testing.T, cases map[string]updateCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			given := tieCase{spec: c.from, profile: c.profile, workloads: c.workloads}
			old, _ := given.parse(t)
			tree := given.tree(t)
			given.spec = c.to
			updated, _ := given.parse(t)
			var got []string
			for _, effect := range tree.Effects(owner.Read(updated, tree.Reference.Profile), owner.ChangesOf(old, updated)) {
				got = append(got, describeEffect(effect))
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func describeEffect(effect owner.Effect) string {
	var said []string
	for _, setting := range []string{"count", "size"} {
		if move := effect.Moved(settings[setting]); move != nil {
			said = append(said, fmt.Sprintf("%s %s>%s", move.Field, move.From, move.To))
		}
	}
	for word, applies := range map[string]bool{
		"template": effect.MayTouchTemplate(), "partition": effect.MovesPartition(), "fewer shards": effect.LowersShards(),
		"no count": effect.RemovesCount(), "no part": effect.RemovesPart(),
	} {
		if applies {
			said = append(said, word)
		}
	}
	if fixed := effect.MovedFixedField(); fixed != nil {
		said = append(said, "fixed "+fixed.Field)
	}
	slices.Sort(said)
	return strings.Join(said, ", ")
}

func TestWhichUpdatesMayRestartPods(t *testing.T) {
	parts := list(set("app-meta", 3), set("app-data", 3))
	checkUpdates(t, map[string]updateCase{
		"a setting":                         {from: "{a: 1, replicas: 3}", to: "{a: 2, replicas: 4}", want: list("spec.replicas 3>4, template")},
		"where no count is known":           {from: "{a: x, b: x}", to: "{a: x, b: z}", want: list("template")},
		"in any part, if no count is known": {from: "{web: {replicas: 1, a: x}}", to: "{web: {replicas: 1, a: z}}", want: list("template")},
		"not the count":                     {from: "{size: 3}", to: "{size: 4}", want: list("spec.size 3>4")},
		"not replicas that are new":         {from: "{}", to: "{web: {replicas: 2}}", want: list("")},
		"a word about replicas":             {from: "{replicaMode: sync}", to: "{replicaMode: async}", want: list("template")},
		"not a volume's size":               {from: "{storage: {size: 10Gi}}", to: "{storage: {size: 20Gi}}", want: list("spec.storage.size 10Gi>20Gi")},
		"another size":                      {from: "{cache: {size: 1Gi}}", to: "{cache: {size: 2Gi}}", want: list("template")},
		"another quantity of the storage":   {from: "{storage: {buffer: 1Gi}}", to: "{storage: {buffer: 2Gi}}", want: list("template")},
		"a kind of storage":                 {from: "{storage: memory}", to: "{storage: disk}", want: list("template")},
		"not a volume's class":              {from: "{storage: {class: a}}", to: "{storage: {class: b}}", want: list("")},
		"a priority class":                  {from: "{priorityClassName: a}", to: "{priorityClassName: b}", want: list("template")},
		"the class of backups":              {from: "{backup: {storageClass: a}}", to: "{backup: {storageClass: b}}", want: list("template")},
		"not a pause":                       {from: "{}", to: "{hold: true}", profile: "pause: [{field: spec.hold}]", want: list("")},
		"only in the part that has changed": {
			from: "{meta: {size: 3, a: x}, data: {size: 3}}", to: "{meta: {size: 3, a: z}, data: {size: 3}}", workloads: parts,
			want: list("template", ""),
		},
		"not in the part of an unread workload": {
			from: "{replicas: 3, web: {replicas: 1, a: x}}", to: "{replicas: 3, web: {replicas: 1, a: z}}", want: list(""),
		},
		"not the count that the profile falls back on": {
			from: "{total: 3}", to: "{total: 4}", profile: "components: [{replicas: spec.db.pods, replicasFallback: spec.total}]",
			want: list("spec.total 3>4"),
		},
	})
}

func TestWhatAnUpdateMovesOrRemoves(t *testing.T) {
	const hot, cold = "{name: hot, replicas: 3}", "{name: cold, replicas: 3}"
	pools := list(set("app-hot", 3), set("app-cold", 3))
	checkUpdates(t, map[string]updateCase{
		"a count, before another change":          {from: "{replicas: 3, z: x}", to: "{replicas: 2, z: w}", want: list("spec.replicas 3>2, template")},
		"not a size that is only spelt otherwise": {from: "{storage: 10Gi}", to: "{storage: 10240Mi}", want: list("")},
		"a count that is new":                     {from: "{}", to: "{replicas: 2}", want: list("spec.replicas >2")},
		"not a count that is a guess":             {from: "{size: 20}", to: "{size: 10}", want: list("")},
		"not a count that is shared": {
			from: "{replicas: 2}", to: "{replicas: 3}", workloads: list(set("app-1", 1), set("app-2", 1)), want: list("", ""),
		},
		"an item's count, by its index": {
			from: "{pools: [{replicas: 3}, {replicas: 2}]}", to: "{pools: [{replicas: 3}, {replicas: 1}]}",
			workloads: list(set("app-pool-0", 3), set("app-pool-1", 2)), want: list("", "spec.pools[1].replicas 2>1"),
		},
		"nothing, where pools trade places": {from: "{pools: [" + hot + ", " + cold + "]}", to: "{pools: [" + cold + ", " + hot + "]}", workloads: pools, want: list("", "")},
		"a pool":                            {from: "{pools: [" + hot + ", " + cold + "]}", to: "{pools: [" + cold + "]}", workloads: pools, want: list("no count, no part, template", "")},
		"a part's count":                    {from: "{hot: {replicas: 3, env: " + fast + "}}", to: "{hot: {env: " + fast + "}}", workloads: pools[:1], want: list("no count")},
		"the only count":                    {from: "{replicas: 3}", to: "{}", want: list("no count")},
		"no count that was a guess":         {from: "{size: 20}", to: "{}", want: list("")},
		"a partition":                       {from: "{partition: 3, z: x}", to: "{z: w}", want: list("partition, template")},
		"fewer shards":                      {from: "{shards: 3, z: x}", to: "{shards: 2, z: w}", want: list("fewer shards, template")},
		"more shards":                       {from: "{shards: 2}", to: "{shards: 3}", want: list("template")},
		"the only shard":                    {from: "{shards: 1}", to: "{shards: 0}", want: list("template")},
		"fewer of something else":           {from: "{threads: 3}", to: "{threads: 2}", want: list("template")},
	})
}

const deletesSets = "deletesRefusedSets: true"

func claimIn(size, rest string) string {
	return "storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: " + size + "}}, " + rest + "}}}"
}

func TestAnUpdateOfAnImmutableField(t *testing.T) {
	named := appWith("spec: {serviceName: peers}")
	checkUpdates(t, map[string]updateCase{
		"the service":               {from: "{serviceName: peers}", to: "{serviceName: other}", workloads: named, want: list("fixed spec.serviceName, template")},
		"not another service":       {from: "{tracing: {serviceName: a}}", to: "{tracing: {}}", workloads: named, want: list("template")},
		"not one that had no value": {from: "{}", to: "{serviceName: other}", want: list("template")},
		"the policy":                {from: "{podManagementPolicy: OrderedReady}", to: "{podManagementPolicy: Parallel}", want: list("fixed spec.podManagementPolicy, template")},
		"the class":                 {from: "{}", to: "{storageClass: fast}", want: list("fixed spec.storageClass")},
		"not the class of another template": {
			from: "{storageClass: slow}", to: "{storageClass: fast}", want: list(""),
			workloads: appWith("spec: {volumeClaimTemplates: [{metadata: {name: a}, spec: {storageClassName: slow}}, {metadata: {name: b}, spec: {storageClassName: fast}}]}"),
		},
		"not of a Deployment": {
			from: "{podManagementPolicy: Parallel}", to: "{podManagementPolicy: OrderedReady}", workloads: list(deployment("app")), want: list("template"),
		},
		"not a size": {
			from: "{storage: 10Gi}", to: "{storage: 20Gi}", want: list("spec.storage 10Gi>20Gi"),
		},
		"a size, if the operator deletes StatefulSets": {
			from: "{" + claimIn("10Gi", "") + "}", to: "{" + claimIn("20Gi", "") + "}", profile: deletesSets,
			want: list("fixed spec.storage.volumeClaimTemplate.spec.resources.requests.storage, spec.storage.volumeClaimTemplate.spec.resources.requests.storage 10Gi>20Gi"),
		},
		"not one that differed before": {
			from: "{a: x, " + claimIn("20Gi", "") + "}", to: "{a: z, " + claimIn("20Gi", "") + "}", profile: deletesSets, want: list("template"),
		},
	})
}

func TestAFieldOverWhichTheOperatorMayDeleteTheStatefulSet(t *testing.T) {
	same, bare := claimIn("10Gi", ""), appWith(noClaims)
	scratch := func(key string) string { return "{" + strings.Replace(same, "{", "{"+key+": {}, ", 1) + "}" }
	for name, c := range map[string]struct {
		spec, profile string
		workloads     []string
		want          string
	}{
		"a size":                        {spec: "{replicas: 5, storage: 20Gi}", want: "spec.storage"},
		"not one that is met":           {spec: "{env: " + safe + ", storage: 10Gi, serviceName: other}"},
		"not if the operator grows it":  {spec: "{storage: 20Gi}", profile: "growsVolumes: true"},
		"not if it keeps the pods":      {spec: "{storage: 20Gi}", profile: "deletesRefusedSets: false"},
		"not a size without a template": {spec: "{storage: 20Gi}", workloads: bare},
		"unless it surely deletes":      {spec: "{storage: 20Gi}", profile: deletesSets, workloads: bare, want: "spec.storage"},
		"not of a Deployment":           {spec: "{serviceName: other}", profile: deletesSets, workloads: list(deployment("app"))},
		"nothing where all agrees": {
			spec: "{serviceName: peers, podManagementPolicy: Parallel, " + same + "}", profile: deletesSets,
			workloads: appWith("spec: {serviceName: peers, podManagementPolicy: Parallel}"),
		},
		"nothing that is left open":  {spec: "{}", profile: deletesSets, workloads: appWith("spec: {serviceName: peers, volumeClaimTemplates: null}")},
		"the service":                {spec: "{serviceName: other}", profile: deletesSets, want: "spec.serviceName"},
		"the policy":                 {spec: "{podManagementPolicy: Parallel}", profile: deletesSets, want: "spec.podManagementPolicy"},
		"a claim that is gone":       {spec: "{}", profile: deletesSets, want: "spec.storage"},
		"an emptyDir in its place":   {spec: "{storage: {emptyDir: {}}}", profile: deletesSets, want: "spec.storage"},
		"an emptyDir that wins":      {spec: scratch("emptyDir"), profile: deletesSets, want: "spec.storage"},
		"an ephemeral one that wins": {spec: scratch("ephemeral"), profile: deletesSets, want: "spec.storage"},
		"another class":              {spec: "{" + claimIn("10Gi", "storageClassName: fast") + "}", profile: deletesSets, want: "spec.storage"},
		"a size that nothing ties":   {spec: "{" + claimIn("20000000000", "") + "}", profile: deletesSets, want: "spec.storage"},
		"not a layout of its own":    {spec: "{storage: {size: 10Gi}}", profile: deletesSets},
	} {
		found := tieCase{spec: c.spec, profile: c.profile, workloads: c.workloads}.tree(t).Workloads[0].FixedDifference()
		assert.Equal(t, c.want, cmp.Or(found, &owner.FixedField{}).Field, name)
	}
}

func TestAScaleMeansTheOneCountThatHasTheOldValue(t *testing.T) {
	parts := list(set("app-meta", 3), set("app-data", 2))
	for name, c := range map[string]struct {
		given tieCase
		want  []string
	}{
		"one of two":                  {tieCase{spec: "{meta: {replicas: 3}, data: {replicas: 2}}", workloads: parts}, list("spec.meta.replicas 3>1")},
		"not a guess":                 {tieCase{spec: "{size: 3}", workloads: list(set("app", 2))}, nil},
		"not a count that is shared":  {tieCase{spec: "{replicas: 3}", workloads: list(set("app-1", 1), set("app-2", 2))}, nil},
		"neither of two that have it": {tieCase{spec: "{meta: {replicas: 3}, data: {replicas: 3}}", workloads: parts}, nil},
		"for each of its workloads": {
			tieCase{spec: "{replicas: 3}", profile: "components: [{replicas: spec.replicas}]", workloads: parts},
			list("spec.replicas 3>1", "spec.replicas 3>1"),
		},
	} {
		var got []string
		for _, effect := range c.given.tree(t).EffectsOfScale(3, 1) {
			got = append(got, describeEffect(effect))
		}
		assert.Equal(t, c.want, got, name)
	}
}

func store(t *testing.T, patches ...string) *object.Object {
	t.Helper()
	return parse(t, apistub.Owner("Store", "app", append([]string{"spec: null"}, patches...)...))
}

// nested puts a value below so many keys.
func nested(depth int, value string) string {
	return strings.Repeat("{a: ", depth) + value + strings.Repeat("}", depth)
}

func TestFieldsAreNamedByTheirPaths(t *testing.T) {
	old := store(t, "spec: {same: 1, gone: 1, pools: [{name: hot, size: 1}], args: [a]}")
	set, removed := owner.PathsOf(owner.ChangesOf(old, store(t, "spec: {same: 1, pools: [{name: hot, size: 2}], args: [a, b]}")))
	assert.Equal(t, []string{"spec.args[1]", `spec.pools[name="hot"].size`}, set)
	assert.Equal(t, []string{"spec.gone"}, removed)

	values := owner.ValuesIn(store(t, "spec: {pools: [{name: hot}]}"))
	assert.ElementsMatch(t, list("spec", "spec.pools", `spec.pools[name="hot"]`, `spec.pools[name="hot"].name`), slices.Collect(maps.Keys(values)))
}

func TestADeepSpecIsReadOnlySoFar(t *testing.T) {
	deep := store(t, "spec: "+nested(50, "{replicas: 1, spec: {containers: [{name: db, image: a}]}}"))
	assert.Less(t, len(owner.ChangesOf(store(t), deep)[0].Path), 20)
	assert.Less(t, len(owner.ValuesIn(deep)), 20)
	assert.Empty(t, owner.Templates(deep))
	assert.False(t, read(t, deep, "").HasSettings())
}

// An owner may have hundreds of workloads, and the guard must answer quickly.
func TestAnUpdateOfOtherSettingsIsNotTiedAnew(t *testing.T) {
	tree := tieCase{spec: "{replicas: 3, mode: fast}"}.tree(t)
	updated := store(t, "spec: {replicas: 3, mode: safe}")
	effect := tree.Effects(read(t, updated, ""), owner.ChangesOf(store(t, "spec: {replicas: 3, mode: fast}"), updated))[0]
	effect.After = nil
	assert.Equal(t, "template", describeEffect(effect))
}
