# What the chart must know of the built-in profiles. A test keeps it in step with them.

# Every built-in owner kind. The guard reads these, and is told of their changes.
owners:
  - {group: acid.zalan.do, resources: [postgresqls]}
  - {group: apps.emqx.io, resources: [emqxes]}
  - {group: apps.nebula-graph.io, resources: [nebulaclusters]}
  - {group: clickhouse.altinity.com, resources: [clickhouseinstallations]}
  - {group: clickhouse-keeper.altinity.com, resources: [clickhousekeeperinstallations]}
  - {group: crdb.cockroachlabs.com, resources: [crdbclusters]}
  - {group: elasticsearch.k8s.elastic.co, resources: [elasticsearches]}
  - {group: fluentbit.fluent.io, resources: [collectors]}
  - {group: fluentd.fluent.io, resources: [fluentds]}
  - {group: kafka.strimzi.io, resources: [kafkaconnects, kafkamirrormaker2s, kafkanodepools, kafkas]}
  - {group: minio.min.io, resources: [tenants]}
  - {group: mongodbcommunity.mongodb.com, resources: [mongodbcommunity]}
  - {group: monitoring.coreos.com, resources: [alertmanagers, prometheusagents, prometheuses, thanosrulers]}
  - {group: operator.victoriametrics.com, resources: [vlagents, vlclusters, vmagents, vmalertmanagers, vmanomalies, vmclusters, vtclusters]}
  - {group: pingcap.com, resources: [dmclusters, tidbclusters]}
  - {group: postgres-operator.crunchydata.com, resources: [pgadmins, postgresclusters]}
  - {group: postgresql.cnpg.io, resources: [clusters]}
  - {group: pxc.percona.com, resources: [perconaxtradbclusters]}
  - {group: rabbitmq.com, resources: [rabbitmqclusters]}
  - {group: redis.redis.opstreelabs.in, resources: [redis, redisclusters, redisreplications, redissentinels]}

# The kinds that lie between a built-in owner and its pods. The guard only reads these.
podSets:
  - {group: core.strimzi.io, resources: [strimzipodsets]}

# Labels that mark a set as guarded without an ownerReference.
matches:
  - {application: spilo}

# Owners of Deployments that are guarded only if config.operators names them.
noPlaceToEdit:
  - ClusterServiceVersion.operators.coreos.com
  - Revision.serving.knative.dev
  - Canary.flagger.app
  - Gateway.gateway.networking.k8s.io
  - GatewayClass.gateway.networking.k8s.io
