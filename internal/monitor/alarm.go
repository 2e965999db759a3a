package monitor

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/telemetry"
)

// trouble is one thing that is wrong now.
type trouble struct {
	// about is the object that the log names, and labels are the values for the gauge.
	about  object.Ref
	labels []string
	// unsure keeps an earlier trouble going, and starts no new one. The fields below are then not filled in.
	unsure bool
	// When progress changes, heldAfter starts over. When occasion changes, a new Event is written.
	progress, occasion string
	finding            finding.Finding
	// The Event goes on the workload and on the owner. One of the two may be nil.
	workload *object.Ref
	owner    *config.OwnerRef
	// origin is what deploys a workload that has no owner, such as a HelmRelease, which gets the Event too.
	origin owner.Origin
}

// alarm reports the troubles of one kind once they have lasted for heldAfter.
type alarm struct {
	monitor *Monitor
	after   time.Duration
	gauge   *gauge
	lasting map[object.Ref]*lasting
}

// lasting is a trouble that an alarm has seen in each round since some time.
type lasting struct {
	trouble
	since               time.Time
	isOverdue, isLogged bool
	// reported is the occasion of the last Event that was written.
	reported string
}

func (m *Monitor) newAlarm(name, help string, labels ...string) *alarm {
	return &alarm{monitor: m, after: m.Config.Monitor.HeldAfter, gauge: m.newGauge(name, help, labels...)}
}

// update takes all that is wrong now.
func (a *alarm) update(ctx context.Context, troubles []trouble, now time.Time) {
	current, firing := map[object.Ref]*lasting{}, counts{}
	var overdue []*lasting
	for _, found := range troubles {
		one := a.lasting[found.about]
		switch {
		case found.unsure && one == nil:
			continue
		case found.unsure:
		case one == nil || one.progress != found.progress:
			one = &lasting{trouble: found, since: now}
		default:
			one.trouble, one.isOverdue = found, now.Sub(one.since) >= a.after
			if one.isOverdue {
				overdue = append(overdue, one)
			}
		}
		current[found.about] = one
		if one.isOverdue {
			firing[seriesKey(one.labels)] = 1
		}
	}
	a.lasting = current
	a.gauge.export(firing)
	for _, one := range overdue {
		a.raise(ctx, one, now)
	}
}

// raise logs a trouble once. It writes the Event anew before the last one expires, and after a write that failed.
func (a *alarm) raise(ctx context.Context, one *lasting, now time.Time) {
	occasion := fmt.Sprint(one.about.UID, one.occasion, one.progress, now.Truncate(telemetry.RenewEventsAfter).Unix())
	if one.reported == occasion {
		return
	}
	if !one.isLogged {
		one.isLogged = true
		a.monitor.report(one.finding, one.about, one.owner)
	}
	if a.monitor.writeEvents(ctx, one.trouble, occasion) == nil {
		one.reported = occasion
	}
}

func (m *Monitor) report(found finding.Finding, about object.Ref, of *config.OwnerRef) {
	keys := append(telemetry.OwnerKeys(of), zap.String("namespace", about.Namespace), zap.String("name", about.Name))
	m.Report(found, keys...)
}

func (m *Monitor) writeEvents(ctx context.Context, found trouble, occasion string) error {
	if found.workload != nil {
		if err := m.WriteEvent(ctx, *found.workload, found.finding, occasion); err != nil {
			return err
		}
	}
	deployed, origin := found.workload, found.origin
	if found.owner != nil {
		if err := m.WriteEvent(ctx, m.Cluster.EventSubject(ctx, found.owner), found.finding, occasion); err != nil {
			return err
		}
		read, _ := m.Cluster.WatchedOwner(ctx, found.owner) // an owner that cannot be read names no release
		deployed, origin = &read.Ref, read.ManagedBy
	}
	if release, isKnown := m.Cluster.ReleaseOf(ctx, *deployed, origin); isKnown {
		return m.WriteEvent(ctx, release, found.finding, occasion)
	}
	return nil
}
