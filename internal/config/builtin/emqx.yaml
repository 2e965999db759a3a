# EMQX Operator 2.0 to 2.2. Only core nodes run in a StatefulSet.
operators:
  - owner: EMQX.apps.emqx.io
    managers: [manager]
    lastAppliedAnnotation: banzaicloud.com/last-applied
    otherLastAppliedAnnotations: [apps.emqx.io/last-applied]
    consequences:
      - when: [template]
        label: apps.emqx.io/pod-template-hash  # from 2.2
        says: after any change to the template, a restart included, the operator makes a new StatefulSet with new, empty volumes and drains this one
    components:
      - labels: {apps.emqx.io/db-role: core}
        container: emqx
        replicas: spec.coreTemplate.spec.replicas
        image: spec.image
        resources: spec.coreTemplate.spec.resources
        env: spec.coreTemplate.spec.env
