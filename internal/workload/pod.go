package workload

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// Pod is what a rollout needs of a pod.
type Pod struct {
	Name, UID, Revision string
	Controller          object.Ref
	Ready, Terminating  bool
	// Ended is true once its containers have stopped for good.
	Ended bool
	// ReadySince is zero for an unready pod.
	Created, ReadySince time.Time
	// Trouble and its Cause say why it is not ready.
	Trouble    Reason
	Cause      string
	Finalizers []string
	Containers []Container
	Node       string
	labels     pairs
	// Running has the containers that run, as the kubelet reports them.
	Running []RunningContainer
	// AwaitsRestart is true while a container runs the image that its spec had before a change in place.
	AwaitsRestart bool
	// isResizing is true while the kubelet says that it has not carried out a resize.
	isResizing bool
	// Configs are the ConfigMaps and Secrets that its running containers read.
	Configs []ConfigUse
	// AsCreated is true if managedFields show that only the controller has written its containers.
	AsCreated bool

	// Warning is its latest Warning Event, and Edit an image that is not its template's. ReadPod leaves both unset.
	Warning string
	Edit    *ImageEdit
	// IsNodeDown is known only of a pod that is unready.
	IsNodeDown bool
	// Lacks says how a pod of a PodGroup differs from what is asked of it, and is "" if it does not.
	Lacks string
}

// Fails reports whether a pod is unready for a cause that waiting does not mend.
func (p Pod) Fails() bool { return p.Trouble != "" && p.Trouble != PodNotReady }

// ReadPod summarises a pod.
func ReadPod(pod *object.Object) Pod {
	status := pod.Get("status")
	phase, ready := corev1.PodPhase(status.Get("phase").Text()), condition(status, corev1.PodReady)
	summary := Pod{
		Name:        pod.Ref.Name,
		UID:         pod.Ref.UID,
		Revision:    pod.Label(appsv1.ControllerRevisionHashLabelKey),
		Controller:  pod.Controller(),
		Ready:       phase == corev1.PodRunning && ready.Get("status").Text() == "True" && !hasClosedGate(pod),
		Terminating: pod.Terminating(),
		Ended:       phase == corev1.PodSucceeded || phase == corev1.PodFailed,
		Created:     pod.Created(),
		Node:        intern(pod.Get("spec", "nodeName").Text()),
		labels:      pairsIn(pod.Get("metadata", "labels"), ""),
		Finalizers:  pod.Finalizers(),
		Containers:  ContainersOf(pod.Get("spec")),
		AsCreated:   isAsCreated(pod),
	}
	summary.readRunning(pod)
	if summary.Ready {
		summary.ReadySince = object.TimeIn(ready.Get("lastTransitionTime"))
	} else {
		summary.Trouble, summary.Cause = troubleOf(pod)
	}
	return summary
}

// hasClosedGate reports whether a readiness gate is False. OpenKruise closes a gate before it changes an image in
// place, and the kubelet sets Ready to False only a moment later.
func hasClosedGate(pod *object.Object) bool {
	for _, gate := range pod.Get("spec", "readinessGates").Items {
		conditionType := corev1.PodConditionType(gate.Get("conditionType").Text())
		if condition(pod.Get("status"), conditionType).Get("status").Text() == "False" {
			return true
		}
	}
	return false
}

// Labels returns a copy of the pod's labels.
func (p Pod) Labels() labels.Set { return maps.Collect(p.labels.all) }

func isAsCreated(pod *object.Object) bool {
	holders := slices.Concat(
		pod.Holders(field.NewPath("spec", "containers")), pod.Holders(field.NewPath("spec", "initContainers")))
	isOther := func(manager string) bool { return manager != "kube-controller-manager" }
	return holders != nil && !slices.ContainsFunc(holders, isOther)
}

func condition(status *field.Node, kind corev1.PodConditionType) *field.Node {
	for _, condition := range status.Get("conditions").Items {
		if condition.Get("type").Text() == string(kind) {
			return condition
		}
	}
	return nil
}

// troubleOf quotes no container's message, which may hold anything that the program printed.
func troubleOf(pod *object.Object) (Reason, string) {
	var gates []string
	for _, gate := range pod.Get("spec", "schedulingGates").Items {
		gates = append(gates, gate.Get("name").Text())
	}
	if gates != nil {
		return SchedulingGated, "is not scheduled while it has the scheduling gate " + text.Fold(gates, 120, finding.Name)
	}
	status := pod.Get("status")
	if scheduled := condition(status, corev1.PodScheduled); scheduled.Get("status").Text() == "False" {
		message := cmp.Or(scheduled.Get("message").Text(), scheduled.Get("reason").Text())
		return unscheduled(text.Clip(message, finding.MaxMessage))
	}
	cause := "is not ready"
	for _, list := range []string{"initContainerStatuses", "containerStatuses"} {
		for _, container := range status.Get(list).Items {
			name := finding.Name(container.Get("name").Text())
			waiting := finding.Name(container.Get("state", "waiting", "reason").Text())
			ended := cmp.Or(container.Get("state", "terminated"), container.Get("lastState", "terminated"))
			switch {
			case container.Get("ready").Text() == "true":
			case strings.Contains(waiting, "Image"):
				image := finding.Name(container.Get("image").Text())
				return ImagePull, fmt.Sprintf("cannot pull the image %s (%s)", image, waiting)
			case waiting == "CrashLoopBackOff", container.Get("state", "terminated", "exitCode").Int(0) != 0:
				return CrashLoop, fmt.Sprintf("keeps crashing: container %s ended with %s, exit code %d",
					name, finding.Name(cmp.Or(ended.Get("reason").Text(), "an error")), ended.Get("exitCode").Int(0))
			case waiting != "" && waiting != "PodInitializing":
				cause = fmt.Sprintf("is not ready: container %s waits with %s", name, waiting)
			}
		}
	}
	return PodNotReady, cause
}

// These are the scheduler's own words.
var (
	noVolumeYet = regexp.MustCompile(
		`(?i)unbound immediate|persistent volumes to bind|persistentvolumeclaim "[^"]*" not found`)
	aboutVolume = regexp.MustCompile(`(?i)persistentvolume|volume node affinity|volume zone|max volume count`)
)

func unscheduled(message string) (Reason, string) {
	switch {
	case noVolumeYet.MatchString(message):
		return UnboundClaim, "waits for a volume claim: " + message
	case aboutVolume.MatchString(message):
		return VolumeFault, "cannot be scheduled where its volume is: " + message
	}
	return Unschedulable, "cannot be scheduled: " + message
}

// cause adds the pod's node and its latest Warning Event to what its status says.
func (p Pod) cause() string {
	if p.Warning == "" || p.Fails() {
		return p.Cause + p.onNode()
	}
	return p.Cause + p.onNode() + "; its latest Warning Event is " + p.Warning
}

func (p Pod) onNode() string {
	switch {
	case p.Node == "":
		return ""
	case p.IsNodeDown:
		return " (on node " + finding.Name(p.Node) + ", which is down)"
	}
	return " (on node " + finding.Name(p.Node) + ")"
}
