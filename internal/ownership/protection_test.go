package ownership_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestTheRecordIsAProtectedFieldOutsideAnnotateMode(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().Patch("metadata: {annotations: {stsguard.io/foreign-edits: x}}").DeniedBy("record")
}

func TestTheOperatorsEntriesCannotBeStripped(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().Patch("metadata: {managedFields: [{}]}").DeniedBy("operator-entries")
}

func TestTheServerFoldingOldManagersIsNobodysEdit(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	for i := range 12 {
		s.Dev().Named(fmt.Sprint("tool", i)).Patch(fmt.Sprintf("metadata: {labels: {l%d: x}}", i)).Silent()
	}
	s.Dev().SetImage().Finds(finding.EditDenied)
}

func TestWhatNamesTheOwnerIsProtected(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().Patch("metadata: {ownerReferences: null}").DeniedBy("identifies-owner")

	labelled := scenario.New(t, scenario.Given{Kind: scenario.NoOwner, Set: "metadata: {labels: {application: spilo, cluster-name: orders}}"})
	labelled.Dev().Patch("metadata: {labels: {application: null}}").DeniedBy("identifies-owner")
	labelled.Dev().Patch("metadata: {labels: {cluster-name: other}}").DeniedBy("identifies-owner")
}

func TestWhatTheOperatorHoldsIsProtected(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().SetImage().DeniedBy("operator-holds").Says("example/db:1 -> example/db:2")
	s.Dev().Patch("metadata: {labels: {app: other}}").DeniedBy("operator-holds")
	s.Dev().PatchContainer("env: [{name: ROLE, $patch: delete}]").DeniedBy("operator-holds").Says(`env[name="ROLE"] (removed)`)
	s.Dev().PatchContainer("env: [{name: ROLE, value: hunter2}]").DeniedBy("operator-holds").Omits("hunter2")
	s.Dev().PatchPod("{nodeSelector: {disk: ssd}}").DeniedBy("operator-holds")
	s.Shows()
}

func TestSoIsWhatItHoldsWithOthers(t *testing.T) {
	s := scenario.New(t, scenario.Given{Set: "spec: {minReadySeconds: 1}"})
	s.Dev().Apply("spec: {minReadySeconds: 1}").Silent()
	s.Dev().Apply("spec: {minReadySeconds: 2}").DeniedBy("operator-holds")
}

func TestTheShapeOfTheSetIsProtectedWhoeverHoldsIt(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().Patch("spec: {ordinals: {start: 4}}").DeniedBy("set-shape")
	s.Dev().Patch("spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}").DeniedBy("set-shape")

	s.Unguarded(func() { s.Dev().Scale(2) })
	s.Dev().Scale(1).DeniedBy("set-shape").Says(".spec.replicas: 2 -> 1")
	s.Shows("replicas kubectl-edit set-shape")
}

func TestSoIsTheRetentionPolicy(t *testing.T) {
	scenario.New(t, scenario.Given{}).Dev().Patch("spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}").DeniedBy("set-shape")
}

func TestWhatTheOperatorsContainerRunsIsProtectedEvenWhenAbsent(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	for _, members := range []string{"args: [-v]", "command: [sh]", "resources: {requests: {cpu: 1}}"} {
		s.Dev().PatchContainer(members).DeniedBy("operator-container")
	}
}

func TestASidecarOfOnesOwnIsNot(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().PatchPod("{containers: [{name: debug, image: a}]}").Finds(finding.SpecDrift)
	s.Dev().PatchPod("{containers: [{name: debug, image: b}]}").Finds(finding.SpecDrift)
}

func TestADeclaredFieldStaysProtectedOnceTaken(t *testing.T) {
	s := scenario.New(t, scenario.Given{Declares: true})
	s.Unguarded(func() { s.Dev().PatchPod("{nodeSelector: {kubernetes.io/os: windows}}") })
	s.Shows("nodeSelector kubectl-edit declared")
	s.Dev().PatchPod("{nodeSelector: {disk: hdd}}").DeniedBy("declared")
}

func TestWithNoOperatorShownAllOfSpecIsProtected(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Restore("velero")
	s.Dev().PatchContainer("env: [{name: DEBUG, value: '1'}]").DeniedBy("no-operator-shown")
	s.Dev().Patch("metadata: {labels: {team: a}}").Silent()
	s.Shows()
}

func TestWhatVeleroRestoredStaysProtectedOnceTheOperatorIsBack(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: "operators: [{owner: Store.example.com, managers: [db-operator]}]"})
	s.Restore("velero")
	s.Operator().Patch("spec: {minReadySeconds: 5}").Silent()
	s.Dev().PatchPod("{nodeSelector: {disk: ssd}}").DeniedBy("inherited")
	s.Dev().SetImage().DeniedBy("operator-container")
	s.Shows()
}

func TestOnAnAdoptedSetOthersFieldsAreProtected(t *testing.T) {
	s := scenario.New(t, scenario.Given{Kind: scenario.NoOwner, Creator: "helm"})
	s.Operator().Patch("metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: db, uid: u, controller: true}]}").Silent()
	s.Shows()
	s.Dev().PatchPod("{nodeSelector: {disk: ssd}}").DeniedBy("adopted")
	s.Dev().SetImage().DeniedBy("operator-container")

	s.Dev().Patch("spec: {minReadySeconds: 5}").Finds(finding.SpecDrift)
	s.Dev().Patch("spec: {minReadySeconds: 9}").Finds(finding.SpecDrift)
}

func TestAnItemOfTheOperatorsStaysProtectedAfterAFirstEdit(t *testing.T) {
	const pod = `{volumes: [{name: data, hostPath: {path: %[1]s}}], containers: [{name: db, env: [{name: ROLE, value: %[1]s}],
		volumeMounts: [{mountPath: /data, name: data, subPath: %[1]s}], ports: [{containerPort: 80, protocol: TCP, name: %[1]s}]}]}`
	s := scenario.New(t, scenario.Given{Set: scenario.Pod(fmt.Sprintf(pod, "one"))})
	s.Unguarded(func() { s.Dev().PatchPod(fmt.Sprintf(pod, "two")) })
	require.Len(t, s.Dev().PatchPod(fmt.Sprintf(pod, "three")).DeniedBy("operator-item").Findings[0].Fields, 4)
}

func TestAnItemOfOnesOwnIsNot(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().PatchContainer("env: [{name: DEBUG, value: one}]").Finds(finding.SpecDrift)
	s.Dev().PatchContainer("env: [{name: DEBUG, value: two}]").Finds(finding.SpecDrift)
}

func TestARenamedOperatorKeepsItsFields(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Operator().Named("new-name").Patch("spec: {minReadySeconds: 5}").Silent()
	s.Dev().Patch("spec: {minReadySeconds: 9}").DeniedBy("renamed-operator")
}

func TestAWriterIsNotKeptFromItsOwnField(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().Named("my-script").Patch("spec: {minReadySeconds: 5}").Finds(finding.SpecDrift)
	s.Dev().Named("my-script").Patch("spec: {minReadySeconds: 9}").Finds(finding.SpecDrift)
	s.Shows("minReadySeconds my-script drift")
}
