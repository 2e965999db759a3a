package owner_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestAFieldThatSeveralWorkloadsMatch(t *testing.T) {
	const tolerant = "nodeSelector: {disk: ssd}"
	unlike := list(set("app-a", 3), deployment("app-web", web))
	checkTies(t, map[string]tieCase{
		"an image is for those that run its repository": {
			spec: "{image: 'example/db:2'}", workloads: list(set("app-a", 3), deployment("app-b"), deployment("app", web)),
			want: ties{"app-a image": "spec.image, differs", "app-b image": "spec.image, differs", "app image/web": ""},
		},
		"a version is pending for a pool while another has it": {
			spec: "{version: 1.2.3}", workloads: list(set("app-a", 3), set("app-b", 3, running("example/db:1.2.2")), deployment("app-web", web)),
			want: ties{"app-b image": "spec.version, differs", "app-web image/web": ""},
		},
		"a version is for the primary program": {
			spec: "{version: 2.0.0}", workloads: list(set("app", 3), deployment("app-web", web)), want: ties{"app image": "spec.version, differs", "app-web image/web": ""},
		},
		"a version stays for the primary program while a helper has it": {
			spec: "{version: 1.0.0}", workloads: list(set("app", 3), deployment("app-web", web)),
			want: ties{"app image": "spec.version, differs", "app-web image/web": "spec.version"},
		},
		"a version is a guess without a primary program": {spec: "{version: 2.0.0}", workloads: unlike, want: ties{"app-a image": "spec.version, differs, guess"}},
		"so is a pod's field":                            {spec: "{" + tolerant + "}", workloads: unlike, want: ties{"app-a nodeSelector": "spec.nodeSelector, differs, guess"}},
		"a pod's field is for the program that has it": {
			spec: "{" + tolerant + "}", workloads: list(apistub.With(unlike[0], inPod(tolerant)), unlike[1]),
			want: ties{"app-a nodeSelector": "spec.nodeSelector", "app-web nodeSelector": ""},
		},
		"a pod's field is a guess for a pool while another has it": {
			spec: "{" + tolerant + "}", workloads: list(apistub.With(unlike[0], inPod(tolerant)), set("app-b", 3)),
			want: ties{"app-b nodeSelector": "spec.nodeSelector, differs, guess"},
		},
		"and for the primary program while a helper has it": {
			spec: "{" + tolerant + "}", workloads: list(set("app", 3), apistub.With(unlike[1], inPod(tolerant))),
			want: ties{"app nodeSelector": "spec.nodeSelector, differs, guess", "app-web nodeSelector": "spec.nodeSelector"},
		},
		"the image of another part makes no program primary": {
			spec: "{replicas: 3, web: {image: 'example/web:1.0.0'}}", workloads: unlike, want: ties{"app-a count": "spec.replicas"},
		},
		"an image is pending for a pool while another has it": {
			spec: "{image: 'example/db:2'}", workloads: list(set("app-a", 3, running("example/db:2")), set("app-b", 3)),
			want: ties{"app-b image": "spec.image, differs"},
		},
		"a hand edit leaves no doubt of a pod's field": {
			spec: "{env: " + fast + "}", edited: "env", workloads: list(set("app-a", 3, running("example/db:1.2.3")), set("app-b", 3)),
			want: ties{"app-a env": "spec.env, differs"},
		},
		"an image that only its value ties makes no program primary": {
			spec: "{replicas: 3, engine: {image: 'example/web:1.0.0'}}", workloads: unlike, want: ties{"app-a count": "spec.replicas"},
		},
		"a field that only its value ties is for each that has it": {
			spec: "{image: 'example/db:1.2.3', engine: {env: " + fast + "}}", workloads: list(set("app-a", 3), set("app-b", 3)),
			want: ties{"app-b env": "spec.engine.env"},
		},
		"an image is also for a helper that runs its repository": {
			spec: "{image: 'example/db:2'}", workloads: list(set("app", 3), deployment("app-worker")),
			want: ties{"app-worker image": "spec.image, differs"},
		},
	})
}

func TestWorkloadsThatAreReplacedLeftOverOrLost(t *testing.T) {
	made := func(name string, replicas int, age time.Duration, labels string) string {
		return apistub.With(set(name, replicas), fmt.Sprintf("metadata: {creationTimestamp: %q, labels: {%s}}", apistub.Ago(age), labels))
	}
	const (
		hot     = "{pools: [{name: hot, replicas: 3}]}"
		both    = "{pools: [{name: hot, replicas: 3}, {name: cold, replicas: 3}]}"
		hotMap  = "{pools: {hot: {replicas: 3}}}"
		ofParts = "components: [{nameSuffix: -a, replicas: spec.a.replicas}, {nameSuffix: -b, replicas: spec.b.replicas}]"
	)
	old, recent, none := 3*time.Hour, 2*time.Hour, ties{"superseded": ""}
	pools := list(set("app-hot", 3), set("app-cold", 3))
	checkTies(t, map[string]tieCase{
		"replaced by one with another hash": {
			spec: "{replicas: 3}", workloads: list(made("app-b", 3, recent, "template-hash: b"), made("app-a", 3, old, "template-hash: a")),
			want: ties{"superseded": "app-a", "app-b count": "spec.replicas"},
		},
		"not replaced without a hash":       {spec: "{}", workloads: list(made("app-a", 3, old, ""), made("app-b", 3, recent, "")), want: none},
		"drained for a newer one":           {spec: "{}", workloads: list(made("app-a", 0, old, ""), made("app-b", 3, recent, "")), want: ties{"superseded": "app-a"}},
		"not drained for an older one":      {spec: "{}", workloads: list(made("app-a", 3, old, ""), made("app-b", 0, recent, "")), want: none},
		"not drained for one with no pods":  {spec: "{}", workloads: list(made("app-a", 0, old, ""), made("app-b", 0, recent, "")), want: none},
		"not drained by hand":               {spec: "{}", edited: "count", workloads: list(made("app-a", 0, old, ""), made("app-b", 3, recent, "")), want: none},
		"not drained for another pool":      {spec: both, workloads: list(made("app-hot", 0, old, ""), made("app-cold", 3, recent, "")), want: none},
		"retired, by the profile":           {spec: "{}", profile: "retiredAnnotation: gone", workloads: list(set("app-a", 3), apistub.With(set("app-b", 3), "metadata: {annotations: {gone: x}}")), want: ties{"superseded": "app-b"}},
		"left over from a list":             {spec: hot, workloads: pools, want: ties{"leftover": "app-cold of spec.pools"}},
		"left over from a map":              {spec: hotMap, workloads: pools, want: ties{"leftover": "app-cold of spec.pools"}},
		"left over, by the profile":         {spec: hot, profile: "components: [{itemAfter: '-', replicas: 'spec.pools[].replicas'}]", workloads: pools[1:], want: ties{"leftover": "app-cold of spec.pools"}},
		"not left over once written":        {spec: hot, isSeen: true, workloads: pools, want: ties{"leftover": ""}},
		"not left over without a change":    {spec: hot, isUnchanged: true, workloads: pools, want: ties{"leftover": ""}},
		"not left over without pods":        {spec: hot, workloads: list(pools[0], set("app-cold", 0)), want: ties{"leftover": ""}},
		"not left over with other names":    {spec: hot, workloads: list(set("app-x-hot-y", 3), set("app-x-cold", 3), set("app-cold-y", 3)), want: ties{"leftover": ""}},
		"not left over with its own part":   {spec: "{pools: [{name: hot, replicas: 3}], cold: {replicas: 3}}", workloads: pools, want: ties{"leftover": ""}},
		"not left over with an item":        {spec: "{pools: [{name: hot, replicas: 3}, {name: cold, env: " + fast + "}]}", workloads: pools, want: ties{"leftover": ""}},
		"not left over from unlike parts":   {spec: hotMap, workloads: list(pools[0], set("app-cold", 3, "{name: other, image: 'example/db:1'}")), want: ties{"leftover": ""}},
		"not left over as another program":  {spec: hot, workloads: list(pools[0], set("app-cold", 3, web)), want: ties{"leftover": ""}},
		"lost from a list":                  {spec: both, workloads: pools[:1], want: ties{"lost": `spec.pools[name="cold"].replicas`, "untied": "true"}},
		"not lost with a workload":          {spec: both, workloads: pools, want: ties{"lost": "", "untied": "false"}},
		"not lost at zero":                  {spec: "{size: 7, pools: [{name: hot, replicas: 3}, {name: cold, replicas: 0}]}", workloads: pools[:1], want: ties{"lost": "", "untied": "false"}},
		"not lost beside a set of no part":  {spec: both, workloads: list(pools[0], set("app-x", 3)), want: ties{"lost": ""}},
		"lost beside such a Deployment":     {spec: both, workloads: list(pools[0], deployment("app-x")), want: ties{"lost": `spec.pools[name="cold"].replicas`}},
		"lost, by the profile":              {spec: "{a: {replicas: 3}, b: {}}", profile: ofParts, workloads: list(set("app-a", 3), set("app-x", 3)), want: ties{"lost": "spec.b.replicas"}},
		"not lost if its kind is unread":    {spec: "{b: {}}", profile: ofParts, workloads: list(deployment("app-x")), unread: workload.Kinds, want: ties{"lost": ""}},
		"not lost unless it is switched on": {spec: "{a: {enabled: true}, b: {}}", profile: ofParts, workloads: list(set("app-a", 3)), want: ties{"lost": ""}},
		"lost if it is":                     {spec: "{a: {}, b: {enabled: true}}", profile: ofParts, workloads: list(set("app-a", 3)), want: ties{"lost": "spec.b.replicas"}},
		"not lost without any count":        {spec: "{}", profile: "components: [{replicas: spec.replicas}]", workloads: list(deployment("app-x")), want: ties{"lost": ""}},
		"lost with a count at the top": {
			spec: "{replicas: 1}", profile: "components: [{replicas: spec.replicas}]", workloads: appWith("kind: DaemonSet"),
			want: ties{"lost": "spec.replicas"},
		},
		"left over from a list, with other containers": {
			spec: hot, workloads: list(pools[0], set("app-cold", 3, "{name: other, image: 'example/db:1'}")),
			want: ties{"leftover": "app-cold of spec.pools"},
		},
		"no count is untied in a part that is off, or an object that is named like one": {
			spec: "{replicas: 3, proxy: {enabled: false, replicas: 2}, readReplica: {env: " + fast + "}}", want: ties{"untied": "false"},
		},
		"drained for the newest": {
			spec: "{}", workloads: list(made("app-a", 3, recent, ""), made("app-b", 0, old, ""), made("app-c", 3, 2*old, "")),
			want: ties{"superseded": "app-b"},
		},
		"not drained alone, in a file without times": {spec: "{}", workloads: appWith("{metadata: {creationTimestamp: null}, spec: {replicas: 0}}"), want: none},
		"not drained as a DaemonSet that fits no node": {
			spec: "{}", want: none,
			workloads: list(apistub.With(made("app-a", 0, old, ""), "kind: DaemonSet"), apistub.With(made("app-b", 0, recent, ""), "{kind: DaemonSet, status: {desiredNumberScheduled: 3}}")),
		},
		"left over from a list in a part": {
			spec: "{compute: {crews: [{name: hot, replicas: 3}]}}", workloads: list(set("app-compute-hot", 3), set("app-compute-cold", 3)),
			want: ties{"leftover": "app-compute-cold of spec.compute.crews"},
		},
		"lost beside a part that is switched on": {
			spec: "{pools: [{name: hot, replicas: 3}, {name: cold, replicas: 3}], proxy: {enabled: true, replicas: 2}}", workloads: list(pools[0], deployment("app-proxy")),
			want: ties{"lost": `spec.pools[name="cold"].replicas`},
		},
		"not lost without its part":              {spec: "{a: {replicas: 3}}", profile: ofParts, workloads: list(set("app-a", 3)), want: ties{"lost": ""}},
		"not lost if the profile names no count": {spec: "{replicas: 3}", profile: "components: [{image: spec.image}]", want: ties{"lost": ""}},
		"not left over beside an item without a name": {
			spec: "{pools: [{replicas: 3}]}", workloads: list(set("app-pool", 3), set("app-worker", 3)), want: ties{"leftover": ""},
		},
	})
}
