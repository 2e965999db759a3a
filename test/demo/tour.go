package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/stsguard/stsguard/test/harness"
)

const showPods = `kubectl get pods -o 'custom-columns=POD:.metadata.name,CPU:.spec.containers[0].resources.limits.cpu'`

// tour stops at the first step that does not go as it says.
type tour struct {
	ctx     context.Context
	cluster *harness.Cluster
	err     error
}

func (t *tour) run() {
	t.say("stsguard is installed from its chart.")
	t.install()
	t.incident()
	t.handEdits()
	t.deployment()
}

func (t *tour) incident() {
	const upgrade = "helm upgrade graph deploy/examples/chart --reuse-values --wait "
	t.say("A Helm release holds a DB and a RolloutCheck. The DB's operator keeps the partition at 3, and never lowers it.")
	t.show("helm install graph deploy/examples/chart --set keepsPartition=true --wait", "deployed")

	t.say("An upgrade will change no pod. kubectl sees nothing wrong, but Helm fails and says why.")
	t.show(upgrade+"--timeout=5s --set image=example/db:2", "PartitionHolds")
	t.show("kubectl rollout status statefulset graph", "complete")
	t.show("kubectl get rolloutchecks", "PartitionHolds")
	t.show("stsguard explain graph", "reaches 0 of 3 pods")

	t.say("A hand edit is denied, and points to the release.")
	t.show("kubectl set image statefulset graph db=example/db:3", "Helm release default/graph")

	t.say("Once the operator rolls the pods, the upgrade succeeds.")
	t.show(upgrade+"--set image=example/db:3,keepsPartition=false", "has been upgraded")
	t.show("kubectl get rolloutchecks", "Complete")
	t.show("helm uninstall graph --cascade=foreground --wait", "uninstalled")
}

func (t *tour) handEdits() {
	t.say("Another DB, whose operator does roll its pods. A hand edit is denied, and so is helm's.")
	t.createDB()
	denial := t.show("kubectl set resources statefulset db --limits=cpu=4", "denied the request")
	t.show(t.cluster.HotfixCommand(), "denied the request")

	t.say("The denial's own command edits the owner, and wait follows the operator until the pods have it.")
	t.show(harness.CommandIn(denial, "kubectl patch"), "patched")
	t.show("stsguard wait db.example.com/db --settle=2s", "Complete")
	t.settle("db", 3)
	t.show(showPods, "db-0   4")

	t.say("In annotate mode an edit is admitted and recorded. The warning says that no pod will get it.")
	t.show("kubectl label namespace default stsguard.io/mode=annotate", "labeled")
	t.show("kubectl set image statefulset db db=example/db:2", "reaches 0 of 3 pods")
	t.show(`kubectl get statefulset db -o 'jsonpath={.metadata.annotations.stsguard\.io/foreign-edits}{"\n"}'`, "kubectl-set")
	t.show("kubectl label namespace default stsguard.io/mode-", "unlabeled")

	t.say("explain finds that edit. Taking it back needs no override.")
	t.settle("db", 0)
	explained := t.show("stsguard explain db -o wide", "holds it at example/db:2")
	t.show(harness.CommandIn(explained, "kubectl patch statefulset"), "patched")

	t.say("In an emergency, an override opens the set for an hour.")
	t.show(harness.CommandIn(explained, "kubectl annotate"), "annotated")
	t.show("kubectl set resources statefulset db --limits=memory=4Gi", "admitted under override")

	t.say(`A write from a stale copy still gets its 409, now with who came in between.`)
	t.show(`kubectl get statefulset db -o yaml --show-managed-fields > ~/db.yaml`, "")
	t.show("kubectl scale statefulset db --replicas=4", "scaled")
	t.show("kubectl replace -f ~/db.yaml", "changed .spec.replicas since your read")
}

func (t *tour) deployment() {
	t.do(func() error {
		return t.cluster.Admin.Shell(`sed "s/OWNER_UID/$(kubectl get db db -o 'jsonpath={.metadata.uid}')/" test/demo/proxy.yaml |
			kubectl create --field-manager=db-operator -f -`).Err()
	})
	t.say("A Deployment that belongs to the DB is guarded too, because the config's workloads names that kind.")
	t.show("kubectl set image deployment db-proxy proxy=example/proxy:2", "of Deployment db-proxy")
}

func (t *tour) createDB() {
	t.show("kubectl apply -f test/demo/db.yaml", "created")
	t.settle("db", 3)
}

func (t *tour) install() {
	t.do(func() error {
		_, _, err := t.cluster.Guard(values)
		return err
	})
	t.show("stsguard doctor", "calls the guard")
}

func (t *tour) settle(set string, updated int32) {
	t.do(func() error { return t.cluster.WaitSettled("default", set, updated) })
}

func (t *tour) do(step func() error) {
	if t.err == nil {
		t.err = t.ctx.Err()
	}
	if t.err == nil {
		t.err = step()
	}
}

func (t *tour) say(what string) {
	if t.err == nil {
		fmt.Printf("\n\n# %s\n", what)
	}
}

func (t *tour) show(command, expected string) (output string) {
	t.do(func() error {
		output = t.cluster.Admin.Shell(command).Output()
		fmt.Printf("\n%s\n", strings.TrimSpace("$ "+command+"\n"+output))
		if !strings.Contains(output, expected) {
			return fmt.Errorf("the output lacks %q", expected)
		}
		return nil
	})
	return output
}
