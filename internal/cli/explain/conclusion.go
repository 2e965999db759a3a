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

// releaseFaults completes a sentence that starts with the release's kind.
var releaseFaults = map[workload.Reason]string{
	chain.ReleaseSuspended:  "is suspended",
	chain.ReleaseRolledBack: "was rolled back",
	chain.ReleaseOutOfSync:  "is OutOfSync",
	chain.ReleaseFailing:    "is failing",
	chain.ReleaseNotApplied: "has not applied its source yet",
	chain.NotRead:           "could not be read",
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
	case report.RunsTwoBuilds:
		return "the pods have the template, but run two builds of one tag"
	case report.IsClean():
		return "up to date"
	case report.LaggingSibling != nil:
		return "up to date, and its sibling " + report.LaggingSibling.Name + " lags"
	case report.Owner == nil:
		return "its status calls it complete, and not all that bears on that could be read"
	case report.OwnerStatus != nil && report.OwnerStatus.State == chain.Applied && report.Release != nil:
		return "up to date, and its release is not"
	case report.OwnerStatus == nil:
		return "the pods have their template, and the owner was not read"
	}
	return "the pods have their template, and the owner's last change is not confirmed"
}

func isTroubled(report *advice.Report) bool { return faultsOf(report) != nil }

// faultsOf follows the chain from the release down to the pods.
func faultsOf(report *advice.Report) []string {
	var faults []string
	if release := report.Release; release.Holds() {
		faults = append(faults, "the "+release.Object.Kind+" "+releaseFaults[release.Reason])
	}
	if report.IsPatchedByHand() {
		faults = append(faults, "the owner was patched by hand")
	}
	if above := report.Generator; above != nil && ownerFaults[above.State] != "" {
		name := above.Object.Kind + "/" + above.Object.Name
		faults = append(faults, name+", which generates the owner, is "+string(above.State))
	}
	if status := report.OwnerStatus; status != nil && report.LaggingSibling == nil {
		// A pause under which nothing is pending holds no gate, and is worth knowing all the same.
		fault := ownerFaults[status.State]
		if fault == "" && status.Paused {
			fault = ownerFaults[chain.Paused]
		}
		faults = append(faults, fault)
	}
	if report.RestartLoop != nil {
		faults = append(faults, "the operator keeps restarting the pods")
	}
	if report.RecreatedBy != "" {
		faults = append(faults, "the "+report.Kind+" was made anew by hand")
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

// podFaults completes a sentence that starts with a pod's name.
var podFaults = map[workload.Reason]string{
	workload.ImagePull:       "cannot pull its image",
	workload.CrashLoop:       "keeps crashing",
	workload.Unschedulable:   "cannot be scheduled",
	workload.UnboundClaim:    "waits for a volume",
	workload.VolumeFault:     "cannot be scheduled where its volume is",
	workload.SchedulingGated: "has a scheduling gate",
	workload.StuckPod:        "is stuck on an earlier template",
	workload.PodEdited:       "was edited by hand",
	workload.PodNameTaken:    "is another controller's",
	workload.PodNotCreated:   "has not been created",
	workload.PodTerminating:  "is still terminating",
	workload.PodOutdated:     "lacks the change",
	workload.ResizePending:   "has not been resized",
	workload.ConfigNotLoaded: "started before its ConfigMap or Secret changed",
	workload.VolumeInUse:     "cannot attach its volume",
	workload.PodNotReady:     "is not ready",
}

// rolloutFault names the first cause, and its pod.
func rolloutFault(report *advice.Report) string {
	state := report.Rollout
	switch {
	case report.IsAlone() && report.Release != nil:
		return ""
	case report.IsAlone() && state.State != workload.Complete:
		return state.Summary
	case len(state.Blockers) > 0 && state.Blockers[0].Reason == workload.DeploymentPaused:
		return "the Deployment is paused, so a change reaches no pod"
	case len(state.Blockers) > 0 && state.Blockers[0].Reason == workload.RolloutPaused:
		return "the update is paused, so a change reaches no more pods"
	}
	var faults []string
	for _, blocker := range state.Blockers {
		if fault := podFaults[blocker.Reason]; fault != "" && len(blocker.Pods) > 0 && !blocker.Inferred {
			faults = append(faults, blocker.Pods[0]+" "+fault)
			break
		}
		if blocker.Reason == workload.ProgressDeadlineExceeded {
			faults = append(faults, "the rollout is past its progress deadline")
		}
	}
	if faults == nil || state.State != workload.Progressing {
		faults = append(faults, rolloutFaults[state.State])
	}
	return strings.Join(faults, "; ")
}
