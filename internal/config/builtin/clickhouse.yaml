# Altinity ClickHouse Operator. One set runs one host, so no field maps to its replicas.
operators:
  - owner: ClickHouseInstallation.clickhouse.altinity.com
    copiesAnnotationsToPods: true
    growsVolumes: true
    managers: [clickhouse-operator]
    pause: &suspend [{field: spec.suspend, value: "true", otherValues: ["true", "1", "yes", "on", enable, enabled]}]
    components: &hosts [{scaling: setPerReplica}]
  - owner: ClickHouseKeeperInstallation.clickhouse-keeper.altinity.com
    copiesAnnotationsToPods: true
    growsVolumes: true
    managers: [clickhouse-operator]
    pause: *suspend
    components: *hosts
