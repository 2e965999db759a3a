package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/cli/installation"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
)

const (
	// electedWithin leaves time for another replica to take over from one that was killed.
	electedWithin = time.Minute
	// judgedWithin is far more than a running controller needs for a new check or a change.
	judgedWithin = 2 * time.Minute
)

// checkRolloutChecks checks the CRD, the Lease and the controller's work. The webhook answers without any of them.
func (d *Doctor) checkRolloutChecks(ctx context.Context, installed *installation.Installation) {
	if installed == nil || !isRendered(installed, finding.AcceptanceWebhook) {
		return
	}
	d.subject = "checks"
	records, err := cluster.NewReader(d.Connection, "").Records(ctx)
	if apierrors.IsNotFound(err) {
		d.fail("no CRD: the cluster does not serve RolloutChecks, so every release that declares one fails",
			"run helm upgrade to put the CRD back")
		return
	}
	if !d.checkLease(ctx, installed) {
		return
	}
	switch behind := slices.IndexFunc(records, d.isBehind); {
	case err != nil:
		d.skip("the controller", err)
	case behind >= 0:
		const cause = "the controller is behind: it has not judged the RolloutCheck %s/%s for over %s"
		d.fail(fmt.Sprintf(cause, records[behind].Namespace, records[behind].Name, judgedWithin),
			"read its pods' logs: "+d.onDeployment("logs", installed.Service()))
	default:
		d.pass("the controller has judged all %d records", len(records))
	}
}

// checkLease reports whether a replica may be leading.
func (d *Doctor) checkLease(ctx context.Context, installed *installation.Installation) bool {
	name := installed.Service()
	lease, err := d.Client.CoordinationV1().Leases(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		d.skip("the lease", err)
		return true
	}
	if renewed := lease.Spec.RenewTime; renewed == nil || d.Clock.Now().Sub(renewed.Time) > electedWithin {
		d.fail("no leader: no replica holds the Lease "+name.String()+", so no RolloutCheck turns ready",
			"run helm upgrade to put the guard's Role back")
		return false
	}
	return true
}

func (d *Doctor) isBehind(record *rolloutcheck.Check) bool {
	isLate := func(since time.Time) bool { return d.Clock.Now().Sub(since) > judgedWithin }
	for _, admitted := range record.Status.Admitted {
		if isLate(admitted.Time.Time) {
			return true
		}
	}
	return record.Status.ObservedGeneration < 0 && isLate(record.CreationTimestamp.Time)
}
