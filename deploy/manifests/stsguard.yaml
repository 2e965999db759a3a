# Generated from the chart by make manifests.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stsguard
  namespace: "stsguard-system"
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
spec:
  maxUnavailable: 1
  # A broken guard must not hold up a node drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: stsguard
      app.kubernetes.io/instance: "stsguard"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "stsguard"
  namespace: "stsguard-system"
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
---
# The guard fills this in. Rendered empty, it is the same on every render and goes with the release.
apiVersion: v1
kind: Secret
metadata:
  name: stsguard-tls
  namespace: "stsguard-system"
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
type: Opaque
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stsguard
  namespace: "stsguard-system"
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
data:
  config.yaml: |
    apiVersion: stsguard.io/v1alpha1
    kind: Config
    mode: enforce
---
# It holds nothing. The guard makes dry runs on it, to prove that the API server calls it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: stsguard-probe
  namespace: "stsguard-system"
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
    stsguard.io/probe: "stsguard"
---
# A missing CRD blocks every release that declares a check, so no tool may delete it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rolloutchecks.stsguard.io
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: stsguard.io
  names:
    kind: RolloutCheck
    listKind: RolloutCheckList
    plural: rolloutchecks
    singular: rolloutcheck
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.updatedPods
      name: Updated
      type: string
    - jsonPath: .status.lastChangeTime
      name: Changed
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A RolloutCheck says whether the changes to an operator's custom
          resource have reached its pods.
        properties:
          spec:
            properties:
              expect:
                description: A part of the owner's spec that must be live before the
                  check turns ready.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              owner:
                description: The custom resource, in the namespace of the check.
                properties:
                  apiVersion:
                    maxLength: 317
                    pattern: ^[a-z0-9.-]+/[a-z0-9-]+$
                    type: string
                  kind:
                    maxLength: 63
                    pattern: ^[A-Za-z][A-Za-z0-9-]*$
                    type: string
                  name:
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
              revision:
                description: Any text, such as a checksum of the owner's template. A
                  new one makes the old verdict stale.
                maxLength: 1024
                type: string
              stalledAfter:
                description: How long without progress before the condition Stalled
                  is set, such as 30m. By default it never is.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                type: string
              strict:
                default: true
                description: If false, an owner passes even if nothing shows that its
                  operator has seen the change.
                type: boolean
            required:
            - owner
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
              acceptance:
                description: The faults that the owner had when a generation was accepted.
                properties:
                  generation:
                    format: int64
                    type: integer
                  wasFailing:
                    type: boolean
                  wasMissing:
                    type: boolean
                type: object
              admitted:
                additionalProperties:
                  properties:
                    generation:
                      format: int64
                      type: integer
                    manager:
                      type: string
                    morePaths:
                      format: int64
                      type: integer
                    ownerUID:
                      type: string
                    removed:
                      items:
                        type: string
                      type: array
                    set:
                      items:
                        type: string
                      type: array
                    time:
                      format: date-time
                      type: string
                    user:
                      type: string
                  type: object
                description: Changes that the webhook has let through, and that the
                  controller has not found stored yet.
                maxProperties: 10
                type: object
              alarm:
                description: What the monitor reports if it lasts.
                properties:
                  message:
                    type: string
                  state:
                    type: string
                  workload:
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                      name:
                        type: string
                      namespace:
                        type: string
                      uid:
                        type: string
                    type: object
                type: object
              changes:
                description: The last 20 changes to the owner, the newest first.
                items:
                  properties:
                    acceptedBy:
                      type: string
                    generation:
                      format: int64
                      type: integer
                    landed:
                      type: boolean
                    landedTime:
                      format: date-time
                      type: string
                    manager:
                      type: string
                    morePaths:
                      format: int64
                      type: integer
                    removed:
                      items:
                        type: string
                      type: array
                    set:
                      items:
                        type: string
                      type: array
                    supersededBy:
                      format: int64
                      type: integer
                    time:
                      format: date-time
                      type: string
                    user:
                      type: string
                  type: object
                type: array
              conditions:
                description: Ready, and while that is false one of Reconciling and Stalled.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              lastChangeTime:
                format: date-time
                type: string
              lastDone:
                properties:
                  generation:
                    format: int64
                    type: integer
                  settle:
                    type: string
                  spec:
                    type: string
                  workloads:
                    type: string
                type: object
              lastProgressTime:
                format: date-time
                type: string
              observedGeneration:
                format: int64
                type: integer
              operatorAccounts:
                items:
                  type: string
                type: array
              owner:
                description: The version of the owner that the record is about. This
                  and all that follows is only in a record.
                properties:
                  apiVersion:
                    type: string
                  generation:
                    format: int64
                    type: integer
                  kind:
                    type: string
                  name:
                    type: string
                  uid:
                    type: string
                type: object
              refusals:
                additionalProperties:
                  properties:
                    generation:
                      format: int64
                      type: integer
                    time:
                      format: date-time
                      type: string
                  type: object
                description: The operator's updates that the API server has refused,
                  by the uid of the workload.
                maxProperties: 20
                type: object
              truncated:
                description: True if the ties of some workloads had no room.
                type: boolean
              updatedPods:
                type: string
              workloads:
                description: Which fields of the owner gave which settings of each workload.
                  The values are digests.
                items:
                  properties:
                    followedGeneration:
                      format: int64
                      type: integer
                    generation:
                      format: int64
                      type: integer
                    generationBefore:
                      format: int64
                      type: integer
                    kind:
                      type: string
                    name:
                      type: string
                    ties:
                      items:
                        properties:
                          asked:
                            type: string
                          choice:
                            type: boolean
                          fields:
                            items:
                              type: string
                            type: array
                          given:
                            type: string
                          openAt:
                            format: int64
                            type: integer
                          setting:
                            properties:
                              container:
                                type: string
                              init:
                                type: boolean
                              key:
                                type: string
                              type:
                                type: string
                            type: object
                        type: object
                      type: array
                    uid:
                      type: string
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stsguard
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
rules:
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [list]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [stsguard]
    verbs: [get, patch]
  - {apiGroups: [stsguard.io], resources: [rolloutchecks], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [stsguard.io], resources: [rolloutchecks/status], verbs: [update, patch]}
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [list]}
  - {apiGroups: [""], resources: [pods, persistentvolumeclaims, configmaps, services], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [list]}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get]}
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [get]}
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get, list]}
  - {apiGroups: ["acid.zalan.do"], resources: ["postgresqls"], verbs: [get, list, watch]}
  - {apiGroups: ["apps.emqx.io"], resources: ["emqxes"], verbs: [get, list, watch]}
  - {apiGroups: ["apps.nebula-graph.io"], resources: ["nebulaclusters"], verbs: [get, list, watch]}
  - {apiGroups: ["clickhouse.altinity.com"], resources: ["clickhouseinstallations"], verbs: [get, list, watch]}
  - {apiGroups: ["clickhouse-keeper.altinity.com"], resources: ["clickhousekeeperinstallations"], verbs: [get, list, watch]}
  - {apiGroups: ["crdb.cockroachlabs.com"], resources: ["crdbclusters"], verbs: [get, list, watch]}
  - {apiGroups: ["elasticsearch.k8s.elastic.co"], resources: ["elasticsearches"], verbs: [get, list, watch]}
  - {apiGroups: ["fluentbit.fluent.io"], resources: ["collectors"], verbs: [get, list, watch]}
  - {apiGroups: ["fluentd.fluent.io"], resources: ["fluentds"], verbs: [get, list, watch]}
  - {apiGroups: ["kafka.strimzi.io"], resources: ["kafkaconnects","kafkamirrormaker2s","kafkanodepools","kafkas"], verbs: [get, list, watch]}
  - {apiGroups: ["minio.min.io"], resources: ["tenants"], verbs: [get, list, watch]}
  - {apiGroups: ["mongodbcommunity.mongodb.com"], resources: ["mongodbcommunity"], verbs: [get, list, watch]}
  - {apiGroups: ["monitoring.coreos.com"], resources: ["alertmanagers","prometheusagents","prometheuses","thanosrulers"], verbs: [get, list, watch]}
  - {apiGroups: ["operator.victoriametrics.com"], resources: ["vlagents","vlclusters","vmagents","vmalertmanagers","vmanomalies","vmclusters","vtclusters"], verbs: [get, list, watch]}
  - {apiGroups: ["pingcap.com"], resources: ["dmclusters","tidbclusters"], verbs: [get, list, watch]}
  - {apiGroups: ["postgres-operator.crunchydata.com"], resources: ["pgadmins","postgresclusters"], verbs: [get, list, watch]}
  - {apiGroups: ["postgresql.cnpg.io"], resources: ["clusters"], verbs: [get, list, watch]}
  - {apiGroups: ["pxc.percona.com"], resources: ["perconaxtradbclusters"], verbs: [get, list, watch]}
  - {apiGroups: ["rabbitmq.com"], resources: ["rabbitmqclusters"], verbs: [get, list, watch]}
  - {apiGroups: ["redis.redis.opstreelabs.in"], resources: ["redis","redisclusters","redisreplications","redissentinels"], verbs: [get, list, watch]}
  - {apiGroups: ["core.strimzi.io"], resources: ["strimzipodsets"], verbs: [get, list, watch]}
---
# The role view is left out, as spec.expect can hold a copy of an owner's spec.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stsguard-edit
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - {apiGroups: [stsguard.io], resources: [rolloutchecks], verbs: [get, list, watch, create, update, patch, delete, deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stsguard
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stsguard}
subjects:
  - {kind: ServiceAccount, name: "stsguard", namespace: "stsguard-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stsguard
  namespace: "stsguard-system"
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [stsguard-probe], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [stsguard], verbs: [get, update]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [stsguard-tls], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: stsguard
  namespace: "stsguard-system"
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stsguard}
subjects:
  - {kind: ServiceAccount, name: "stsguard", namespace: "stsguard-system"}
---
apiVersion: v1
kind: Service
metadata:
  name: stsguard
  namespace: "stsguard-system"
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
spec:
  selector:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stsguard
  namespace: "stsguard-system"
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: stsguard
      app.kubernetes.io/instance: "stsguard"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: stsguard
        app.kubernetes.io/name: stsguard
        app.kubernetes.io/version: v0.5.0
      annotations:
        stsguard.io/config-checksum: d58442cfc1b8dc17da34def327a44c2cf7efe017dfafc938bc03dd357c40a9d3
    spec:
      serviceAccountName: "stsguard"
      terminationGracePeriodSeconds: 30
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: stsguard
              app.kubernetes.io/instance: "stsguard"
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: stsguard
          image: "stsguard:v0.5.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --config=/etc/stsguard/config/config.yaml
            - --log-level=info
            - --webhook-bind-address=:9443
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --shutdown-delay=5s
            - --webhook-configuration=stsguard
            - --probe-config-map=stsguard-system/stsguard-probe
            - --rollout-checks-lease=stsguard-system/stsguard
            - --rollout-checks-settle=30s
            - --cert-secret=stsguard-system/stsguard-tls
            - --cert-dns-name=stsguard.stsguard-system.svc
            - --cert-validity=8760h
          ports:
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 8080}
            - {name: webhook, containerPort: 9443}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 3
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 96Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: config, mountPath: /etc/stsguard/config, readOnly: true}
      volumes:
        - name: config
          configMap: {name: stsguard}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: stsguard
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
  annotations:
    admissions.enforcer/disabled: "true"
    stsguard.io/entries: statefulsets,scale,record,conflicts,overrides,probe,deletion,owners,accounts,acceptance
    stsguard.io/config-map: stsguard
    stsguard.io/certificate-secret: "stsguard-tls"
webhooks:
  - name: record.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","stsguard-system"]
        - key: stsguard.io/mode
          operator: In
          values: ["annotate"]
    matchConditions:
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:deployment-controller'])
      - name: changes-a-guarded-set
        expression: >-
          !has(oldObject.metadata.deletionTimestamp) &&
          (has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(r, has(r.controller) && r.controller || r.apiVersion.contains('.')) ||
          has(oldObject.metadata.labels) && oldObject.metadata.labels[?"application"].orValue('') == "spilo") &&
          (object.spec != oldObject.spec || object.metadata != oldObject.metadata)
      - name: not-bound-to-fail
        expression: >-
          !(has(object.metadata.resourceVersion) && object.metadata.resourceVersion != '0' &&
          (size(object.metadata.resourceVersion) == size(oldObject.metadata.resourceVersion)
          ? object.metadata.resourceVersion < oldObject.metadata.resourceVersion
          : size(object.metadata.resourceVersion) < size(oldObject.metadata.resourceVersion)) ||
          object.spec.?volumeClaimTemplates != oldObject.spec.?volumeClaimTemplates || object.spec.?selector != oldObject.spec.?selector ||
          object.spec.?serviceName != oldObject.spec.?serviceName || object.spec.?podManagementPolicy != oldObject.spec.?podManagementPolicy)
  # It changes nothing. It is here because a scale shows its manager in this phase alone.
  - name: scale.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets/scale], operations: [UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","stsguard-system"]
        - key: stsguard.io/mode
          operator: NotIn
          values: ["off"]
    matchConditions:
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:deployment-controller'])
      - name: changes-replicas
        expression: object.spec != oldObject.spec
  # Always Ignore: a conflict must stay a 409 and a refusal a 422, whatever happens to the guard.
  - name: conflicts.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","stsguard-system"]
        - key: stsguard.io/mode
          operator: NotIn
          values: ["off"]
    matchConditions:
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:deployment-controller'])
      - name: bound-to-fail
        expression: >-
          has(object.metadata.resourceVersion) && object.metadata.resourceVersion != '0' &&
          (size(object.metadata.resourceVersion) == size(oldObject.metadata.resourceVersion)
          ? object.metadata.resourceVersion < oldObject.metadata.resourceVersion
          : size(object.metadata.resourceVersion) < size(oldObject.metadata.resourceVersion)) ||
          object.spec.?volumeClaimTemplates != oldObject.spec.?volumeClaimTemplates || object.spec.?selector != oldObject.spec.?selector ||
          object.spec.?serviceName != oldObject.spec.?serviceName || object.spec.?podManagementPolicy != oldObject.spec.?podManagementPolicy
  # Always Ignore: it only names whoever accepts a generation.
  - name: acceptance.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [stsguard.io], apiVersions: [v1alpha1], resources: [rolloutchecks], operations: [UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /mutate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","stsguard-system"]
    matchConditions:
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:deployment-controller'])
      - name: changes-the-acceptance
        expression: >-
          ['stsguard.io/accepted-generation', 'stsguard.io/accepted-by'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
  - name: probe.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /mutate
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: "stsguard-system"}
    objectSelector:
      matchLabels: {stsguard.io/probe: "stsguard"}
    matchConditions:
      - name: a-dry-run
        expression: has(request.dryRun) && request.dryRun
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: stsguard
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
  annotations:
    admissions.enforcer/disabled: "true"
    stsguard.io/entries: statefulsets,scale,record,conflicts,overrides,probe,deletion,owners,accounts,acceptance
    stsguard.io/config-map: stsguard
    stsguard.io/certificate-secret: "stsguard-tls"
webhooks:
  - name: statefulsets.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","stsguard-system"]
        - key: stsguard.io/mode
          operator: NotIn
          values: ["off"]
    matchConditions:
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:deployment-controller'])
      # The only create that is sent is the dry run of stsguard doctor.
      - name: something-to-say
        expression: >-
          request.operation == 'CREATE'
          ? has(request.dryRun) && request.dryRun && has(request.name) && request.name == 'stsguard-doctor-probe'
          : !has(oldObject.metadata.deletionTimestamp) &&
          (has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(r, has(r.controller) && r.controller || r.apiVersion.contains('.')) ||
          has(oldObject.metadata.labels) && oldObject.metadata.labels[?"application"].orValue('') == "spilo") &&
          (object.spec != oldObject.spec || object.metadata != oldObject.metadata) ||
          (request.kind.kind == 'StatefulSet'
          ? object.spec.template != oldObject.spec.template || object.spec.updateStrategy != oldObject.spec.updateStrategy
          : (object.spec.?paused.orValue(false) || object.spec.?updateStrategy.?type.orValue('') == 'OnDelete') &&
          object.spec.template != oldObject.spec.template) ||
          object.spec.?persistentVolumeClaimRetentionPolicy.?whenScaled.orValue('') == 'Delete' && object.spec != oldObject.spec ||
          object.metadata.?annotations[?'stsguard.io/override-until'] != oldObject.metadata.?annotations[?'stsguard.io/override-until']
  # Always Ignore: a guard that is down must not keep anything from being deleted.
  - name: deletion.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [DELETE], scope: Namespaced}
      - {apiGroups: ["acid.zalan.do"], apiVersions: ["*"], resources: ["postgresqls"], operations: ["DELETE"]}
      - {apiGroups: ["apps.emqx.io"], apiVersions: ["*"], resources: ["emqxes"], operations: ["DELETE"]}
      - {apiGroups: ["apps.nebula-graph.io"], apiVersions: ["*"], resources: ["nebulaclusters"], operations: ["DELETE"]}
      - {apiGroups: ["clickhouse.altinity.com"], apiVersions: ["*"], resources: ["clickhouseinstallations"], operations: ["DELETE"]}
      - {apiGroups: ["clickhouse-keeper.altinity.com"], apiVersions: ["*"], resources: ["clickhousekeeperinstallations"], operations: ["DELETE"]}
      - {apiGroups: ["crdb.cockroachlabs.com"], apiVersions: ["*"], resources: ["crdbclusters"], operations: ["DELETE"]}
      - {apiGroups: ["elasticsearch.k8s.elastic.co"], apiVersions: ["*"], resources: ["elasticsearches"], operations: ["DELETE"]}
      - {apiGroups: ["fluentbit.fluent.io"], apiVersions: ["*"], resources: ["collectors"], operations: ["DELETE"]}
      - {apiGroups: ["fluentd.fluent.io"], apiVersions: ["*"], resources: ["fluentds"], operations: ["DELETE"]}
      - {apiGroups: ["kafka.strimzi.io"], apiVersions: ["*"], resources: ["kafkaconnects","kafkamirrormaker2s","kafkanodepools","kafkas"], operations: ["DELETE"]}
      - {apiGroups: ["minio.min.io"], apiVersions: ["*"], resources: ["tenants"], operations: ["DELETE"]}
      - {apiGroups: ["mongodbcommunity.mongodb.com"], apiVersions: ["*"], resources: ["mongodbcommunity"], operations: ["DELETE"]}
      - {apiGroups: ["monitoring.coreos.com"], apiVersions: ["*"], resources: ["alertmanagers","prometheusagents","prometheuses","thanosrulers"], operations: ["DELETE"]}
      - {apiGroups: ["operator.victoriametrics.com"], apiVersions: ["*"], resources: ["vlagents","vlclusters","vmagents","vmalertmanagers","vmanomalies","vmclusters","vtclusters"], operations: ["DELETE"]}
      - {apiGroups: ["pingcap.com"], apiVersions: ["*"], resources: ["dmclusters","tidbclusters"], operations: ["DELETE"]}
      - {apiGroups: ["postgres-operator.crunchydata.com"], apiVersions: ["*"], resources: ["pgadmins","postgresclusters"], operations: ["DELETE"]}
      - {apiGroups: ["postgresql.cnpg.io"], apiVersions: ["*"], resources: ["clusters"], operations: ["DELETE"]}
      - {apiGroups: ["pxc.percona.com"], apiVersions: ["*"], resources: ["perconaxtradbclusters"], operations: ["DELETE"]}
      - {apiGroups: ["rabbitmq.com"], apiVersions: ["*"], resources: ["rabbitmqclusters"], operations: ["DELETE"]}
      - {apiGroups: ["redis.redis.opstreelabs.in"], apiVersions: ["*"], resources: ["redis","redisclusters","redisreplications","redissentinels"], operations: ["DELETE"]}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","stsguard-system"]
        - key: stsguard.io/mode
          operator: NotIn
          values: ["off"]
    matchConditions:
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:deployment-controller'])
      - name: an-owner-or-a-set-that-is-guarded-or-takes-its-claims
        expression: >-
          request.resource.group != 'apps' ||
          oldObject.spec.?persistentVolumeClaimRetentionPolicy.?whenDeleted.orValue('') == 'Delete' ||
          !has(oldObject.metadata.deletionTimestamp) &&
          (has(oldObject.metadata.ownerReferences) && oldObject.metadata.ownerReferences.exists(r, has(r.controller) && r.controller || r.apiVersion.contains('.')) ||
          has(oldObject.metadata.labels) && oldObject.metadata.labels[?"application"].orValue('') == "spilo")
  # Always Ignore: it only warns, and marks the owner's checks not ready.
  - name: owners.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: ["acid.zalan.do"], apiVersions: ["*"], resources: ["postgresqls","postgresqls/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["apps.emqx.io"], apiVersions: ["*"], resources: ["emqxes","emqxes/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["apps.nebula-graph.io"], apiVersions: ["*"], resources: ["nebulaclusters","nebulaclusters/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["clickhouse.altinity.com"], apiVersions: ["*"], resources: ["clickhouseinstallations","clickhouseinstallations/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["clickhouse-keeper.altinity.com"], apiVersions: ["*"], resources: ["clickhousekeeperinstallations","clickhousekeeperinstallations/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["crdb.cockroachlabs.com"], apiVersions: ["*"], resources: ["crdbclusters","crdbclusters/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["elasticsearch.k8s.elastic.co"], apiVersions: ["*"], resources: ["elasticsearches","elasticsearches/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["fluentbit.fluent.io"], apiVersions: ["*"], resources: ["collectors","collectors/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["fluentd.fluent.io"], apiVersions: ["*"], resources: ["fluentds","fluentds/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["kafka.strimzi.io"], apiVersions: ["*"], resources: ["kafkaconnects","kafkamirrormaker2s","kafkanodepools","kafkas","kafkaconnects/scale","kafkamirrormaker2s/scale","kafkanodepools/scale","kafkas/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["minio.min.io"], apiVersions: ["*"], resources: ["tenants","tenants/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["mongodbcommunity.mongodb.com"], apiVersions: ["*"], resources: ["mongodbcommunity","mongodbcommunity/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["monitoring.coreos.com"], apiVersions: ["*"], resources: ["alertmanagers","prometheusagents","prometheuses","thanosrulers","alertmanagers/scale","prometheusagents/scale","prometheuses/scale","thanosrulers/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["operator.victoriametrics.com"], apiVersions: ["*"], resources: ["vlagents","vlclusters","vmagents","vmalertmanagers","vmanomalies","vmclusters","vtclusters","vlagents/scale","vlclusters/scale","vmagents/scale","vmalertmanagers/scale","vmanomalies/scale","vmclusters/scale","vtclusters/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["pingcap.com"], apiVersions: ["*"], resources: ["dmclusters","tidbclusters","dmclusters/scale","tidbclusters/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["postgres-operator.crunchydata.com"], apiVersions: ["*"], resources: ["pgadmins","postgresclusters","pgadmins/scale","postgresclusters/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["postgresql.cnpg.io"], apiVersions: ["*"], resources: ["clusters","clusters/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["pxc.percona.com"], apiVersions: ["*"], resources: ["perconaxtradbclusters","perconaxtradbclusters/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["rabbitmq.com"], apiVersions: ["*"], resources: ["rabbitmqclusters","rabbitmqclusters/scale"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["redis.redis.opstreelabs.in"], apiVersions: ["*"], resources: ["redis","redisclusters","redisreplications","redissentinels","redis/scale","redisclusters/scale","redisreplications/scale","redissentinels/scale"], operations: ["CREATE","UPDATE"]}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","stsguard-system"]
        - key: stsguard.io/mode
          operator: NotIn
          values: ["off"]
    matchConditions:
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:deployment-controller'])
      # Some operators are resumed by a label or an annotation.
      - name: changes-the-spec-or-a-switch
        expression: >-
          oldObject == null || (request.kind.kind == 'Scale' ? object.spec != oldObject.spec :
          object.metadata.generation != oldObject.metadata.generation ||
          object.metadata.generation > 1 && (
          object.metadata.?labels != oldObject.metadata.?labels ||
          object.metadata.?annotations != oldObject.metadata.?annotations))
      # The next entry has such a write judged in full.
      - name: leaves-the-override
        expression: >-
          !['stsguard.io/override-until', 'stsguard.io/override-reason'].exists(key,
          object.metadata.?annotations[?key].orValue('') != (oldObject == null ? '' : oldObject.metadata.?annotations[?key].orValue('')))
  # Always Ignore, so that the guard can be overridden or switched off while it is down.
  - name: overrides.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces, namespaces/status, namespaces/finalize], operations: [CREATE, UPDATE]}
      - {apiGroups: ["acid.zalan.do"], apiVersions: ["*"], resources: ["postgresqls"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["apps.emqx.io"], apiVersions: ["*"], resources: ["emqxes"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["apps.nebula-graph.io"], apiVersions: ["*"], resources: ["nebulaclusters"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["clickhouse.altinity.com"], apiVersions: ["*"], resources: ["clickhouseinstallations"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["clickhouse-keeper.altinity.com"], apiVersions: ["*"], resources: ["clickhousekeeperinstallations"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["crdb.cockroachlabs.com"], apiVersions: ["*"], resources: ["crdbclusters"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["elasticsearch.k8s.elastic.co"], apiVersions: ["*"], resources: ["elasticsearches"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["fluentbit.fluent.io"], apiVersions: ["*"], resources: ["collectors"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["fluentd.fluent.io"], apiVersions: ["*"], resources: ["fluentds"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["kafka.strimzi.io"], apiVersions: ["*"], resources: ["kafkaconnects","kafkamirrormaker2s","kafkanodepools","kafkas"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["minio.min.io"], apiVersions: ["*"], resources: ["tenants"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["mongodbcommunity.mongodb.com"], apiVersions: ["*"], resources: ["mongodbcommunity"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["monitoring.coreos.com"], apiVersions: ["*"], resources: ["alertmanagers","prometheusagents","prometheuses","thanosrulers"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["operator.victoriametrics.com"], apiVersions: ["*"], resources: ["vlagents","vlclusters","vmagents","vmalertmanagers","vmanomalies","vmclusters","vtclusters"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["pingcap.com"], apiVersions: ["*"], resources: ["dmclusters","tidbclusters"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["postgres-operator.crunchydata.com"], apiVersions: ["*"], resources: ["pgadmins","postgresclusters"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["postgresql.cnpg.io"], apiVersions: ["*"], resources: ["clusters"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["pxc.percona.com"], apiVersions: ["*"], resources: ["perconaxtradbclusters"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["rabbitmq.com"], apiVersions: ["*"], resources: ["rabbitmqclusters"], operations: ["CREATE","UPDATE"]}
      - {apiGroups: ["redis.redis.opstreelabs.in"], apiVersions: ["*"], resources: ["redis","redisclusters","redisreplications","redissentinels"], operations: ["CREATE","UPDATE"]}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","stsguard-system"]
    matchConditions:
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:deployment-controller'])
      - name: changes-an-override-or-the-mode
        expression: >-
          ['stsguard.io/override-until', 'stsguard.io/override-reason'].exists(key,
          object.metadata.?annotations[?key].orValue('') != (oldObject == null ? '' : oldObject.metadata.?annotations[?key].orValue(''))) ||
          request.kind.kind == 'Namespace' && oldObject != null &&
          object.metadata.?labels[?'stsguard.io/mode'] != oldObject.metadata.?labels[?'stsguard.io/mode']
  # Always Ignore: it only learns which account is the operator's.
  - name: accounts.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [CREATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /validate
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","stsguard-system"]
        - key: stsguard.io/mode
          operator: NotIn
          values: ["off"]
    matchConditions:
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:deployment-controller'])
      - name: an-account-makes-a-guarded-set
        expression: >-
          request.userInfo.username.startsWith('system:serviceaccount:') &&
          !has(object.metadata.deletionTimestamp) &&
          (has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(r, has(r.controller) && r.controller || r.apiVersion.contains('.')) ||
          has(object.metadata.labels) && object.metadata.labels[?"application"].orValue('') == "spilo")
  - name: probe.stsguard.io
    failurePolicy: Ignore
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    clientConfig:
      service:
        name: stsguard
        namespace: "stsguard-system"
        port: 443
        path: /validate
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: "stsguard-system"}
    objectSelector:
      matchLabels: {stsguard.io/probe: "stsguard"}
    matchConditions:
      - name: a-dry-run
        expression: has(request.dryRun) && request.dryRun
---
# The guard writes its own caBundle, and RBAC cannot narrow that right to one field.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stsguard
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
        resourceNames: [stsguard]
        operations: [UPDATE]
  matchConditions:
    - name: the-guard
      expression: request.userInfo.username == "system:serviceaccount:stsguard-system:stsguard"
  variables:
    - {name: before, expression: "dyn(oldObject).?webhooks.orValue([])"}
    - {name: after, expression: "dyn(object).?webhooks.orValue([])"}
  validations:
    - message: stsguard may change nothing but caBundle in its webhook entries
      reason: Forbidden
      expression: >-
        variables.after.map(w, w.name) == variables.before.map(w, w.name) &&
        variables.after.all(w, variables.before.exists(old, old.name == w.name &&
        size(w) == size(old) && w.all(key, key == 'clientConfig' || key in old && w[key] == old[key]) &&
        w.clientConfig.?service == old.clientConfig.?service && w.clientConfig.?url == old.clientConfig.?url))
    - message: stsguard may change nothing but caBundle, and so no metadata
      reason: Forbidden
      expression: >-
        object.metadata.?labels == oldObject.metadata.?labels && object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?finalizers == oldObject.metadata.?finalizers
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: stsguard
  labels:
    app.kubernetes.io/name: stsguard
    app.kubernetes.io/instance: "stsguard"
    app.kubernetes.io/version: "v0.5.0"
spec:
  policyName: stsguard
  validationActions: [Deny]
