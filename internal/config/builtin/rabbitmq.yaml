# RabbitMQ Cluster Operator.
operators:
  - owner: RabbitmqCluster.rabbitmq.com
    copiesAnnotations: true
    remakesSets: true
    managers: [manager]
    growsVolumes: true
    undoesEdits: true
    pause: [{label: rabbitmq.com/pauseReconciliation}]
    consequences:
      - {when: [scaleDown], says: "the operator cannot scale down: it puts the pods back, and lowering the owner's spec.replicas to anything but 0 blocks its later changes"}
      - {when: [scaleUp], says: "the operator takes extra pods for a scale-down, and applies no later change until this is undone"}
      - {when: [podSpec], says: "the operator undoes this within a second, after pods have restarted for nothing; pause it first"}
    components:
      - container: rabbitmq
        replicas: spec.replicas
        scaling: upOnly
        scalesToZero: true
        image: spec.image
        resources: spec.resources
        containers: spec.override.statefulSet.spec.template.spec.containers
        other: spec.override.statefulSet
