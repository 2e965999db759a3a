# Crunchy Postgres Operator. Each instance is a set of its own, so a
# count on one set is no value for the owner, and no patch is offered for it.
operators:
  - owner: PostgresCluster.postgres-operator.crunchydata.com
    managers: [postgrescluster-controller]
    growsVolumes: true
    undoesEdits: true
    pause: [{field: spec.paused}]
    consequences:
      - {when: [scaleUp, scaleDown], says: "each instance is a StatefulSet of its own, and the operator puts its replicas back at once; spec.shutdown stops the cluster"}
    components:
      - container: database
        itemLabel: postgres-operator.crunchydata.com/instance-set
        replicas: spec.instances[].replicas
        scaling: setPerReplica
        image: spec.image
        resources: spec.instances[].resources
  - owner: PGAdmin.postgres-operator.crunchydata.com
    managers: [pgadmin-controller]
