package harness

import (
	"fmt"
	"os"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// StartPrometheus runs a Prometheus that scrapes a replica as the cluster "test", and returns a way to query it.
func (c *Cluster) StartPrometheus(replica *Replica) (query func(string) (model.Vector, error), err error) {
	settings := fmt.Sprintf("scrape_configs: [{job_name: stsguard, scrape_interval: 500ms, static_configs: [{targets: [%q], labels: {cluster: test}}]}]", replica.metrics)
	if err := os.WriteFile(c.path("prometheus.yaml"), []byte(settings), 0o600); err != nil {
		return nil, err
	}
	address := Loopback(FreePort())
	server, err := c.start("prometheus", "--config.file="+c.path("prometheus.yaml"), "--storage.tsdb.path="+c.path("prometheus"), "--web.listen-address="+address)
	if err != nil {
		return nil, err
	}
	c.onUninstall(server.Kill)
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	return func(expression string) (model.Vector, error) {
		value, _, err := promv1.NewAPI(client).Query(c.ctx, expression, time.Now())
		vector, _ := value.(model.Vector)
		return vector, err
	}, err
}
