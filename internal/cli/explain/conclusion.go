package explain

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/workload"
)

var ownerFaults = map[chain.State]string{
	chain.Missing: "the owner or one of its workloads is missing",
	chain.Paused:  "the operator is paused",
	chain.Failing: "the owner is failing",
	chain.Pending: "what the owner asks for is not applied",
}

var rolloutFaults = map[workload.State]string{
	workload.Unknown:     "nothing is known of the pods",
	workload.Progressing: "the rollout is not done",
	workload.Held:        "the partition keeps a change from every pod",
	workload.PartlyHeld:  "the partition keeps a change from some pods",
	workload.OnDelete:    "a change waits for pods to be deleted",
}

// conclusion says "up to date" only where the whole chain is known to hold.
func conclusion(report *advice.Report) string {
	faults := faultsOf(report)
	switch {
	case faults != nil:
		return strings.Join(faults, "; ")
	case report.IsClean():
		return "up to date"
	case report.OwnerStatus == nil:
		return "the pods match the set, and the owner was not read"
	}
	return "the pods match the set, and the owner's last change is not confirmed"
}

func isTroubled(report *advice.Report) bool { return faultsOf(report) != nil }

// faultsOf follows the chain from the owner down to the pods.
func faultsOf(report *advice.Report) []string {
	var faults []string
	if status := report.OwnerStatus; status != nil {
		faults = append(faults, ownerFaults[stateOf(status)])
	}
	if report.RecreatedBy != "" {
		faults = append(faults, "the set was made anew by hand")
	}
	if handEdits(report) != nil {
		faults = append(faults, "a hand edit is in place")
	}
	faults = append(faults, rolloutFault(report))
	faults = slices.DeleteFunc(faults, func(fault string) bool { return fault == "" })
	if len(faults) == 0 {
		return nil
	}
	return faults
}

func rolloutFault(report *advice.Report) string {
	if report.Kind == workload.Deployment.Name && report.Rollout.State == workload.Held {
		return "the Deployment is paused, so a change reaches no pod"
	}
	return rolloutFaults[report.Rollout.State]
}

// stateOf also covers an owner that was not assessed, and a pause under which nothing is pending.
func stateOf(status *advice.OwnerStatus) chain.State {
	switch {
	case status.Missing:
		return chain.Missing
	case status.Paused && ownerFaults[status.State] == "":
		return chain.Paused
	}
	return status.State
}
