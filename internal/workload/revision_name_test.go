package workload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

func TestATemplateIsKnownByItsRevisionsName(t *testing.T) {
	const (
		// TIME marks where an API server before 1.34 writes a null creationTimestamp.
		template = `{"metadata":{TIME,"labels":{"a":"b"}},"spec":{VOLUMES"containers":[{"args":["a\u003cb"],"image":"db:1",
			"imagePullPolicy":"IfNotPresent","name":"db","resources":{},"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}],
			"dnsPolicy":"ClusterFirst","restartPolicy":"Always","schedulerName":"default-scheduler","securityContext":{},"terminationGracePeriodSeconds":30}}`
		claim     = `"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeMode":"Filesystem"}`
		ephemeral = `"volumes":[{"name":"a","ephemeral":{"volumeClaimTemplate":{"metadata":{TIME},` + claim + `}}},
			{"name":"b","ephemeral":{"volumeClaimTemplate":{"metadata":{TIME,"annotations":{"a":"b"}},` + claim + `}}}],`
	)
	servers := map[string]*strings.Replacer{
		"1.30": strings.NewReplacer("TIME", `"creationTimestamp":null`),
		"1.34": strings.NewReplacer("TIME,", "", "TIME", ""),
	}
	// The names are those that kube-controller-manager gave these templates.
	for _, revision := range []struct{ madeBy, volumes, name string }{
		{"1.30", "", "db-78f4777c7f"},
		{"1.34", "", "db-657786576f"},
		{"1.30", ephemeral, "db-6c56f464fd"},
		{"1.34", ephemeral, "db-756d5dfb4d"},
	} {
		status := field.NewNode([]byte(`{"collisionCount":0,"currentRevision":"` + revision.name + `"}`))
		for version, server := range servers {
			for image, expected := range map[string]bool{"db:1": true, "db:2": false} {
				sent := server.Replace(strings.NewReplacer("VOLUMES", revision.volumes, "db:1", image).Replace(template))
				set, err := object.Parse([]byte(`{"metadata":{},"spec":{"template":` + sent + `}}`))
				require.NoError(t, err)
				require.Equal(t, expected, IsCurrent(set, status), "%s of %s, and %s sent by %s", revision.name, revision.madeBy, image, version)
			}
		}
	}
}
