package workload

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Plan is the part of a workload's spec that decides how it rolls.
type Plan struct {
	Name     string
	Replicas int
	// Start is the first ordinal. The partition counts from it, not from zero.
	Start     int
	Partition int
	Strategy  appsv1.StatefulSetUpdateStrategyType
	Ordered   bool
	// Bare marks a RollingUpdate with no rollingUpdate member, which the API server leaves without defaults.
	Bare bool
	// Paused is a Deployment's spec.paused.
	Paused bool
	// MaxUnavailable is 0 unless the cluster has that feature.
	MaxUnavailable int
	// ClaimsLostWhenScaled and ClaimsLostWhenDeleted count the volume claims that go with each pod.
	ClaimsLostWhenScaled, ClaimsLostWhenDeleted int
}

// PlanOf reads a StatefulSet's plan, with the API's defaults.
func PlanOf(set *object.Object) Plan {
	spec := set.Get("spec")
	strategy := spec.Get("updateStrategy")
	strategyType := appsv1.StatefulSetUpdateStrategyType(strategy.Get("type").Text())
	claimsLost := func(when string) int {
		if spec.Get(retentionPolicy, when).Text() != "Delete" {
			return 0
		}
		return spec.Get(claimTemplates).Len()
	}
	plan := Plan{
		Name:      set.Ref.Name,
		Replicas:  int(max(spec.Get("replicas").Int(1), 0)),
		Start:     int(spec.Get("ordinals", "start").Int(0)),
		Partition: int(max(strategy.Get("rollingUpdate", "partition").Int(0), 0)),
		Strategy:  cmp.Or(strategyType, appsv1.RollingUpdateStatefulSetStrategyType),
		Bare:      strategyType == appsv1.RollingUpdateStatefulSetStrategyType && strategy.Get("rollingUpdate") == nil,
		Ordered:   spec.Get("podManagementPolicy").Text() != string(appsv1.ParallelPodManagement),

		ClaimsLostWhenScaled: claimsLost("whenScaled"), ClaimsLostWhenDeleted: claimsLost("whenDeleted"),
	}
	if limit := strategy.Get("rollingUpdate", "maxUnavailable"); limit != nil {
		plan.MaxUnavailable = max(scaled(limit, plan.Replicas, false), 1)
	}
	return plan
}

// scaled reads a number of pods, or a percentage of all. An absent or a bad value counts as 0.
func scaled(value *field.Node, all int, roundsUp bool) int {
	pods, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(value.Text())), all, roundsUp)
	return max(pods, 0)
}

// Rolls reports whether the controller replaces pods by itself.
func (p Plan) Rolls() bool { return p.Strategy == appsv1.RollingUpdateStatefulSetStrategyType }

func (p Plan) isOnDelete() bool { return p.Strategy == appsv1.OnDeleteStatefulSetStrategyType }

// Held counts the pods that the partition keeps on the old template.
func (p Plan) Held() int {
	if !p.Rolls() {
		return 0
	}
	return min(p.Partition, p.Replicas)
}

// FullyHeld reports whether the partition keeps every pod on the old template.
func (p Plan) FullyHeld() bool { return p.Replicas > 0 && p.Held() == p.Replicas }

// Pod names the pod at a position, counted from the first.
func (p Plan) Pod(position int) string { return fmt.Sprintf("%s-%d", p.Name, p.Start+position) }

// Reach says how far a template change gets past the partition. Scripts match on its wording.
func (p Plan) Reach() string { return p.reaching(p.Replicas - p.Held()) }

func (p Plan) reaching(pods int) string {
	return fmt.Sprintf("template change reaches %d of %d pods: %s", pods, p.Replicas, p.holding())
}

func (p Plan) holding() string {
	held := p.Pod(0)
	if p.Held() > 1 {
		held += ".." + p.Pod(p.Held()-1)
	}
	return fmt.Sprintf("partition %d holds %s", p.Partition, held)
}

// position is the inverse of Pod. It is false for a pod that the plan has no place for.
func (p Plan) position(pod string) (int, bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod, p.Name+"-"))
	return ordinal - p.Start, err == nil && ordinal >= p.Start && ordinal < p.Start+p.Replicas
}
