apiVersion: stsguard.io/v1alpha1
kind: RolloutCheck
metadata:
  name: orders.db.example.com
  annotations: {stsguard.io/accepted-generation: "2", stsguard.io/accepted-by: oncall}
spec:
  owner: {apiVersion: example.com/v1, kind: DB, name: orders}
  revision: 5f7d
  expect: {image: "example/db:2"}
  strict: false
  stalledAfter: 30m0s
status:
  observedGeneration: 1
  conditions:
    - {type: Ready, status: "False", reason: OwnerFailing, message: "OwnerFailing: refused", observedGeneration: 1, lastTransitionTime: "2027-01-02T03:04:05Z"}
    - {type: Stalled, status: "True", reason: OwnerFailing, message: "OwnerFailing: refused", observedGeneration: 1, lastTransitionTime: "2027-01-02T03:34:05Z"}
  updatedPods: 2/3
  lastChangeTime: "2027-01-02T03:04:05Z"
  lastProgressTime: "2027-01-02T03:04:06Z"
  admitted:
    4-0a1b2c3d: {generation: 4, time: "2027-01-02T04:00:00Z", user: deployer, manager: helm, set: [spec.image], removed: [spec.tuning], morePaths: 1, ownerUID: a1}
  owner: {apiVersion: example.com/v1, kind: DB, name: orders, uid: a1, generation: 3}
  changes:
    - {generation: 3, time: "2027-01-02T03:04:05Z"}
    - generation: 2
      time: "2027-01-01T10:00:00Z"
      user: deployer
      manager: helm
      set: [spec.image]
      removed: ['spec.env[name="DEBUG"].value']
      morePaths: 2
      landed: true
      landedTime: "2027-01-01T10:03:00Z"
      acceptedBy: oncall
    - {generation: 1, time: "2027-01-01T09:00:00Z", supersededBy: 2}
  workloads:
    - kind: StatefulSet
      name: orders
      uid: b2
      generation: 7
      generationBefore: 6
      followedGeneration: 2
      ties:
        - {setting: {type: PodField, key: tolerations}, fields: [spec.tolerations], asked: AAAAAQAAAAI=, given: 0a1b2c3d, openAt: 3}
        - {setting: {type: ContainerField, container: setup, init: true, key: imagePullPolicy}, fields: [spec.imagePullPolicy], asked: AAAAAw==, given: 1b2c3d4e, choice: true}
  refusals:
    b2: {generation: 7, time: "2027-01-02T03:04:06Z"}
  lastDone: {generation: 2, spec: 2c3d4e5f, workloads: 3d4e5f60, settle: 30s}
  acceptance: {generation: 2, wasMissing: true, wasFailing: true}
  operatorAccounts: ["system:serviceaccount:operators:db"]
  alarm:
    state: Failing
    message: refused
    workload: {apiVersion: apps/v1, kind: StatefulSet, namespace: shop, name: orders, uid: b2}
  truncated: true
