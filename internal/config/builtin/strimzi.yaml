# Strimzi. Its pods belong to StrimziPodSets. Those of the brokers belong to node pools, which name their Kafka only by a label.
operators:
  - owner: Kafka.kafka.strimzi.io
    runsPods: true
    pause: [{annotation: strimzi.io/pause-reconciliation}]
  - owner: KafkaNodePool.kafka.strimzi.io
    runsPods: true
    belongsTo: {owner: Kafka.kafka.strimzi.io, nameLabel: strimzi.io/cluster}
  - owner: KafkaConnect.kafka.strimzi.io
    runsPods: true
    pause: [{annotation: strimzi.io/pause-reconciliation}]
  - owner: KafkaMirrorMaker2.kafka.strimzi.io
    runsPods: true
    pause: [{annotation: strimzi.io/pause-reconciliation}]
