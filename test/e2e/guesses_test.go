package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
)

func running(image string) edit {
	return func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = image }
}

func TestADisksSizeIsNoWayBack(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind).patchOwner(derivedKind, `{"spec":{"size":20}}`)
	s.force("kubectl scale statefulset db --replicas=1")
	s.admin("stsguard explain db -n $NS").says("Nothing shows them for certain").omits("kubectl patch", "--replicas")
	s.dev("kubectl scale statefulset db --replicas=20").isDenied()
}

func TestAVersionThatIsANumberStaysOne(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind, running("example/db:15")).patchOwner(derivedKind, `{"spec":{"image":"example/db","version":15}}`)
	denial := s.dev("kubectl set image statefulset db db=example/db:16").isDenied().Output()
	s.admin(harness.CommandIn(denial, "kubectl patch") + " -o 'jsonpath={.spec}'").prints(`{"image":"example/db","version":16}`)
}

func TestAnEditThatTheOwnerNowAsksForIsNotBlamed(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind).patchOwner(derivedKind, `{"spec":{"image":"example/db:1"}}`)
	s.force(setImage)
	s.admin("stsguard explain db -n $NS --exit-code").exits(1).says("To take the edit back")
	s.patchOwner(derivedKind, `{"spec":{"image":"example/db:2"}}`)
	s.admin("stsguard explain db -n $NS --exit-code").exits(0).omits("To take the edit back")
}

func TestAProfilesFallbackIsTheOwnersValue(t *testing.T) {
	t.Parallel()
	for kind, row := range map[string]struct{ container, spec string }{
		"TidbCluster.pingcap.com":                       {"pd", `{"version":"v8.1.0","pd":{"baseImage":"example/db"}}`},
		"MongoDBCommunity.mongodbcommunity.mongodb.com": {"mongod", `{"version":"8.1.0"}`},
		"Elasticsearch.elasticsearch.k8s.elastic.co":    {"elasticsearch", `{"version":"8.1.0"}`},
		prometheusKind: {"prometheus", `{"version":"8.1.0"}`},
	} {
		s := shared.space(t, "", "").withSet(kind, container(row.container), running("example/db:v8.0.0"), labelled("app.kubernetes.io/component", row.container))
		s.patchOwner(kind, `{"spec":`+row.spec+`}`)
		setTag := "kubectl set image statefulset db " + row.container + "=example/db:"
		s.dev(setTag + "v8.2.0").isDenied(`"version":"`).omits(`"image"`)
		s.force(setTag + "debug")
		s.dev(setTag + "v8.0.0").isDenied()
		require.Equal(t, strings.Contains(row.spec, "example/db"), !s.dev(setTag+"v8.1.0").denied(), "only a revision shows the repository")
	}

	const redisKind = "RedisCluster.redis.redis.opstreelabs.in"
	s := shared.space(t, "", "").withSet(redisKind, replicas(1), labelled("role", "leader")).patchOwner(redisKind, `{"spec":{"clusterSize":1}}`)
	s.force("kubectl scale statefulset db --replicas=0")
	s.dev("kubectl scale statefulset db --replicas=2").isDenied()
	s.dev("kubectl scale statefulset db --replicas=1").isSilent()
}

func TestOnlyTheHistorySaysThatAnUnknownOperatorUndoesEdits(t *testing.T) {
	const explain, undone = "stsguard explain db -n $NS", "hand edits are undone"
	s := inParallel(t, config.Annotate).withSet(unknownKind)
	s.patch(s.operator, `{"spec":{"minReadySeconds":1}}`).isSilent()
	s.atRest()
	s.admin(explain).says("The operator rewrites it").omits(undone)

	s.dev(setImage).warns("edit recorded")
	s.patch(s.operator, patchToImage("example/db:1")).succeeds()
	s.atRest()
	s.admin(explain).says(undone)
}

func TestManyAdditionsToALargeTemplateAreJudged(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind, withEnv("SETTING_", 500))
	for revision := 2; revision <= 10; revision++ {
		s.update(s.operator, s.get(), running(fmt.Sprint("example/db:", revision))).isSilent()
		s.settle(0)
	}
	s.update(s.Dev, s.get(), withEnv("ADDED_", 100)).warns("drift from")
	require.Contains(t, s.logged(), `"reason":"SpecDrift"`)
	require.NotContains(t, s.logged(), "EditDenied")
}

// withEnv adds entries of about 90 bytes.
func withEnv(prefix string, count int) edit {
	return func(set *appsv1.StatefulSet) {
		main := &set.Spec.Template.Spec.Containers[0]
		for i := range count {
			main.Env = append(main.Env, corev1.EnvVar{Name: prefix + strconv.Itoa(i), Value: fmt.Sprintf("%050d", i)})
		}
	}
}
