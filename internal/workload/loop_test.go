package workload_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestWhatMakesARestartLoop(t *testing.T) {
	now := time.Now()
	stamped := func(key string) func(int) string {
		return func(i int) string { return fmt.Sprintf(`{metadata: {annotations: {%s: "t%d"}}}`, key, i) }
	}
	env := func(i int) string {
		entries := []string{"{name: A}", "{name: B}", "{name: C}", "{name: D}", "{name: E}"}
		return "{spec: {containers: [{name: db, env: [" + strings.Join(slices.Concat(entries[i:], entries[:i]), ",") + "]}]}}"
	}
	image := func(i int) string { return fmt.Sprintf("{spec: {containers: [{name: db, image: 'db:%d'}]}}", i) }
	for name, row := range map[string]struct {
		template func(int) string
		numbers  []int64
		apart    time.Duration
		causes   workload.LoopCauses
		edited   string
		says     string
	}{
		"a timestamp":     {template: stamped("at"), says: "annotations.at differed each time"},
		"a new order":     {template: env, says: "only the order of"},
		"three revisions": {template: stamped("at"), numbers: []int64{1, 2, 3}},
		"over two hours":  {template: stamped("at"), apart: 40 * time.Minute},
		"a list that grows": {
			template: func(i int) string { return "{spec: {tolerations: [" + strings.Repeat("{key: a},", i+1) + "]}}" }, apart: 25 * time.Minute, says: "tolerations",
		},
		"the owner changed on the way": {template: env, causes: workload.LoopCauses{OwnerChanged: now.Add(-90 * time.Second)}},
		"steps after a change":         {template: stamped("step"), causes: workload.LoopCauses{OwnerChanged: now.Add(-10 * time.Minute)}},
		"steps through versions":       {template: image},
		"steps through fields":         {template: func(i int) string { return stamped(fmt.Sprint("step-", i))(0) }},
		"rollout restart":              {template: stamped("kubectl.kubernetes.io/restartedAt")},
		"Reloader":                     {template: stamped("reloader.stakater.com/last-reloaded-from")},
		"edits by hand":                {template: stamped("at"), edited: "at"},
		"two templates in turns":       {template: image, numbers: []int64{24, 25}, says: "back and forth"},
		"one revert":                   {template: image, numbers: []int64{2, 3}},
		"reverts of the owner":         {template: image, numbers: []int64{24, 25}, causes: workload.LoopCauses{OwnerChanges: 24}},
	} {
		if row.numbers == nil {
			row.numbers = []int64{1, 2, 3, 4}
		}
		var revisions []workload.Revision
		for i, number := range row.numbers {
			created := now.Add(-time.Duration(len(row.numbers)-1-i) * cmp.Or(row.apart, time.Minute)).Format(time.RFC3339)
			stored, err := object.Parse([]byte(apistub.With(fmt.Sprintf("{metadata: {creationTimestamp: %q}, revision: %d, data: {spec: {template: %s}}}", created, number, row.template(i)))))
			require.NoError(t, err)
			revisions = append(revisions, workload.ReadRevision(stored))
		}
		w := &workload.Workload{HistoryLimit: 10}
		if row.edited != "" {
			w.Edits = []workload.Edit{{Path: field.NewPath("spec", "template", "metadata", "annotations", row.edited)}}
		}
		row.causes.Now = now
		loop := workload.RestartLoopIn(w, revisions, row.causes)
		if row.says == "" {
			require.Nil(t, loop, name)
		} else {
			require.Contains(t, fmt.Sprint(loop), row.says, name)
		}
	}
}
