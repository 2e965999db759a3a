package webhooks

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

func BenchmarkTwentyThousandAddedEnvEntries(b *testing.B) {
	withEnv := func(entries string) string {
		return `{"template":{"spec":{"containers":[{"name":"db","env":[{"name":"ROLE"}` + entries + `]}]}}}`
	}
	var env, held strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&env, `,{"name":"V%05d","value":"x"}`, i)
		fmt.Fprintf(&held, `"k:{\"name\":\"V%05d\"}":{".":{},"f:name":{},"f:value":{}},`, i)
	}
	const container = `"f:template":{"f:spec":{"f:containers":{"k:{\"name\":\"db\"}":{`
	const operators = container + `".":{},"f:env":{"k:{\"name\":\"ROLE\"}":{}}}}}}`
	writers := `{"manager":"kubectl-set","fieldsV1":{"f:spec":{` + container + `"f:env":{` + strings.TrimSuffix(held.String(), ",") + `}}}}}}}},`
	body := review(set(withEnv(""), operators), strings.Replace(set(withEnv(env.String()), operators), `"managedFields":[`, `"managedFields":[`+writers, 1))
	validate := realHandlers(b)["/validate"]
	for b.Loop() {
		require.Contains(b, post(b, validate, body).Warnings[0], "drift from")
	}
}

// The edit also changes the values that an earlier edit gave, so that each is looked for in every revision.
func BenchmarkAnEditAgainstTenRevisions(b *testing.B) {
	for _, size := range []int{1, 10} {
		b.Run(fmt.Sprintf("%d entries added to %d KB", 100*size, 44*size), func(b *testing.B) {
			entries := func(prefix string, count int, value string) (env, held string) {
				var list, fields strings.Builder
				for i := range count {
					fmt.Fprintf(&list, `,{"name":"%s%05d","value":%q}`, prefix, i, value)
					fmt.Fprintf(&fields, `,"k:{\"name\":\"%s%05d\"}":{"f:value":{}}`, prefix, i)
				}
				return list.String(), fields.String()
			}
			template := func(env string) string {
				return `{"template":{"spec":{"containers":[{"name":"db","env":[{"name":"ROLE"}` + env + `]}]}}}`
			}
			const container = `"f:template":{"f:spec":{"f:containers":{"k:{\"name\":\"db\"}":{`
			own, _ := entries("OWN", 400*size, strings.Repeat("x", 75))
			before, taken := entries("TAKEN", 100*size, "before")
			after, _ := entries("TAKEN", 100*size, "after")
			added, held := entries("ADDED", 100*size, "x")
			stored := func(env, hands string) string {
				operators := container + `".":{},"f:env":{` + strings.ReplaceAll(taken[1:], "f:value", "f:name") + `}}}}}`
				entries := `{"manager":"kubectl-set","fieldsV1":{"f:spec":{` + container + `"f:env":{` + hands[1:] + `}}}}}}}},{"manager":"op","time":"2030-01-01T00:00:00Z",`
				return strings.Replace(set(template(own+env), operators), `{"manager":"op",`, entries, 1)
			}
			var revisions []workload.Revision
			for number := range 10 {
				env, _ := entries("TAKEN", 100*size, strconv.Itoa(number))
				parsed, err := object.Parse(fmt.Appendf(nil, `{"metadata":{"creationTimestamp":"2030-01-01T00:%02d:00Z"},"revision":%d,"data":{"spec":%s}}`, number, number+1, template(own+env)))
				require.NoError(b, err)
				revisions = append(revisions, workload.ControllerRevision.Read(parsed))
			}
			body := review(stored(before, taken), stored(after+added, taken+held))
			validate := realHandlers(b, revisions...)["/validate"]
			for b.Loop() {
				require.False(b, post(b, validate, body).Allowed)
			}
		})
	}
}

// The kind has no profile, so every field of its three sets is derived.
func BenchmarkAChangeToAnOwnerOf40KB(b *testing.B) {
	var cluster fixedCluster
	var spec, held []string
	for _, part := range []string{"meta", "query", "store"} {
		var env, settings, fields []string
		for i := range 30 {
			env = append(env, fmt.Sprintf(`{"name":"V%d","value":"some value of %d"}`, i, i))
		}
		for i := range 170 {
			settings = append(settings, fmt.Sprintf(`"tuning_option_number_%d":"value %d"`, i, i))
			fields = append(fields, fmt.Sprintf(`"f:tuning_option_number_%d":{}`, i))
		}
		container := `"image":"example/` + part + `:1","resources":{"limits":{"cpu":"1","memory":"1Gi"}},"env":[` + strings.Join(env, ",") + `]`
		spec = append(spec, fmt.Sprintf(`%q:{"replicas":3,%s,"config":{%s}}`, part, container, strings.Join(settings, ",")))
		held = append(held, fmt.Sprintf(`"f:%s":{"f:image":{},"f:config":{%s}}`, part, strings.Join(fields, ",")))
		stored, err := object.Parse([]byte(strings.Replace(set(`{"replicas":3,"updateStrategy":{"rollingUpdate":{"partition":3}},
			"template":{"spec":{"containers":[{"name":"`+part+`",`+container+`}]}}}`, `"f:replicas":{}`), `"db"`, `"db-`+part+`"`, 1)))
		require.NoError(b, err)
		cluster.sets = append(cluster.sets, admission.Summarise(stored, config.NewCatalog(nil)).Workload)
	}
	old := `{"apiVersion":"example.com/v1","kind":"DB","metadata":{"name":"db","namespace":"enforce","uid":"u","generation":2,
		"managedFields":[{"manager":"helm","time":"2030-01-01T00:00:00Z","fieldsV1":{"f:spec":{` + strings.Join(held, ",") + `}}}]},"spec":{` + strings.Join(spec, ",") + `}}`
	require.InDelta(b, 40<<10, len(old), 2<<10)
	updated := strings.NewReplacer(`"generation":2`, `"generation":3`, "store:1", "store:2").Replace(old)
	body := strings.Replace(review(old, updated), `{"group":"apps","version":"v1","resource":"statefulsets"}`,
		`{"group":"example.com","version":"v1","resource":"dbs"},"options":{"fieldManager":"helm"}`, 1)
	validate := handlersIn(b, cluster)["/validate"]
	for b.Loop() {
		require.Contains(b, post(b, validate, body).Warnings[0], "every pod of StatefulSet db-store")
	}
}
