group: stsguard.io
scope: Namespaced
names: {kind: RolloutCheck, listKind: RolloutCheckList, plural: rolloutchecks, singular: rolloutcheck}
versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
      - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
      - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
      - {name: Updated, type: string, jsonPath: .status.updatedPods}
      - {name: Changed, type: date, jsonPath: .status.lastChangeTime}
      - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
    schema:
      openAPIV3Schema:
        type: object
        description: A RolloutCheck says whether the changes to an operator's custom resource have reached its pods.
        required: [spec]
        properties:
          spec:
            type: object
            required: [owner]
            properties:
              owner:
                type: object
                description: The custom resource, in the namespace of the check.
                required: [apiVersion, kind, name]
                properties:
                  apiVersion: {type: string, maxLength: 317, pattern: '^[a-z0-9.-]+/[a-z0-9-]+$'}
                  kind: {type: string, maxLength: 63, pattern: '^[A-Za-z][A-Za-z0-9-]*$'}
                  name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$'}
              revision:
                type: string
                maxLength: 1024
                description: Any text, such as a checksum of the owner's template. A new one makes the old verdict stale.
              expect:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: A part of the owner's spec that must be live before the check turns ready.
              strict:
                type: boolean
                default: true
                description: If false, an owner passes even if nothing shows that its operator has seen the change.
              stalledAfter:
                type: string
                pattern: '^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$'
                description: How long without progress before the condition Stalled is set, such as 30m. By default it never is.
          status:
            type: object
            # Without the default, kstatus calls a new check current.
            default: {observedGeneration: -1}
            properties:
              observedGeneration: {type: integer, format: int64}
              conditions:
                type: array
                description: Ready, and while that is false one of Reconciling and Stalled.
                items:
                  type: object
                  required: [type, status]
                  properties:
                    type: &text {type: string}
                    status: *text
                    reason: *text
                    message: *text
                    observedGeneration: &number {type: integer, format: int64}
                    lastTransitionTime: &time {type: string, format: date-time}
              updatedPods: *text
              lastChangeTime: *time
              lastProgressTime: *time
              admitted:
                type: object
                description: Changes that the webhook has let through, and that the controller has not found stored yet.
                maxProperties: 10
                additionalProperties:
                  type: object
                  properties:
                    generation: *number
                    time: *time
                    user: *text
                    manager: *text
                    set: &texts {type: array, items: {type: string}}
                    removed: *texts
                    morePaths: *number
                    ownerUID: *text
              owner:
                type: object
                description: The version of the owner that the record is about. This and all that follows is only in a record.
                properties: {apiVersion: *text, kind: *text, name: *text, uid: *text, generation: *number}
              changes:
                type: array
                description: The last 20 changes to the owner, the newest first.
                items:
                  type: object
                  properties:
                    generation: *number
                    time: *time
                    user: *text
                    manager: *text
                    set: *texts
                    removed: *texts
                    morePaths: *number
                    landed: &flag {type: boolean}
                    landedTime: *time
                    supersededBy: *number
                    acceptedBy: *text
              workloads:
                type: array
                description: Which fields of the owner gave which settings of each workload. The values are digests.
                items:
                  type: object
                  properties:
                    kind: *text
                    name: *text
                    uid: *text
                    generation: *number
                    generationBefore: *number
                    followedGeneration: *number
                    ties:
                      type: array
                      items:
                        type: object
                        properties:
                          setting:
                            type: object
                            properties: {type: *text, container: *text, init: *flag, key: *text}
                          fields: *texts
                          asked: *text
                          given: *text
                          openAt: *number
                          choice: *flag
              refusals:
                type: object
                description: The operator's updates that the API server has refused, by the uid of the workload.
                maxProperties: 20
                additionalProperties:
                  type: object
                  properties: {generation: *number, time: *time}
              lastDone:
                type: object
                properties: {generation: *number, spec: *text, workloads: *text, settle: *text}
              acceptance:
                type: object
                description: The faults that the owner had when a generation was accepted.
                properties: {generation: *number, wasMissing: {type: boolean}, wasFailing: {type: boolean}}
              operatorAccounts: *texts
              alarm:
                type: object
                description: What the monitor reports if it lasts.
                properties:
                  state: *text
                  message: *text
                  workload:
                    type: object
                    properties: {apiVersion: *text, kind: *text, namespace: *text, name: *text, uid: *text}
              truncated:
                type: boolean
                description: True if the ties of some workloads had no room.
