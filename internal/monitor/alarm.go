package monitor

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/telemetry"
)

// trouble is one thing that is wrong now.
type trouble struct {
	// about is what the log names, and labels are those of its gauge.
	about  object.Ref
	labels []string
	// unsure keeps an earlier trouble going, and starts none. The rest is then unset.
	unsure bool
	// progress restarts the clock when it changes, and occasion makes a new Event.
	progress, occasion string
	finding            finding.Finding
	// Events go on the set and on the owner, where there is one.
	set   *object.Ref
	owner *config.OwnerRef
	// origin is what deploys a set that has no owner. That gets an Event too, as an owner's does.
	origin owner.Origin
}

// alarm reports the troubles of one kind once they have lasted for heldAfter.
type alarm struct {
	monitor *Monitor
	after   time.Duration
	gauge   *prometheus.GaugeVec
	lasting map[object.Ref]*lasting
}

type lasting struct {
	trouble
	since    time.Time
	raised   bool
	reported string
}

func (m *Monitor) newAlarm(name, help string, labels ...string) *alarm {
	return &alarm{monitor: m, after: m.Config.Monitor.HeldAfter, gauge: promauto.With(m.Registry).NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)}
}

// update takes all that is wrong now.
func (a *alarm) update(ctx context.Context, troubles []trouble, now time.Time) {
	current := map[object.Ref]*lasting{}
	var overdue []*lasting
	for _, found := range troubles {
		earlier := a.lasting[found.about]
		switch {
		case found.unsure && earlier == nil:
		case found.unsure:
			current[found.about] = earlier
		case earlier == nil || earlier.progress != found.progress:
			current[found.about] = &lasting{trouble: found, since: now}
		default:
			earlier.trouble = found
			current[found.about] = earlier
			if now.Sub(earlier.since) >= a.after {
				overdue = append(overdue, earlier)
			}
		}
	}
	for about, earlier := range a.lasting {
		if current[about] != earlier && earlier.raised {
			a.gauge.DeleteLabelValues(earlier.labels...)
		}
	}
	a.lasting = current
	for _, one := range overdue {
		a.raise(ctx, one, now)
	}
}

// raise reports a trouble once for each occasion and period, and tries again after a failed Event.
func (a *alarm) raise(ctx context.Context, one *lasting, now time.Time) {
	occasion := fmt.Sprint(one.about.UID, one.occasion, one.progress, now.Truncate(telemetry.RenewEventsAfter).Unix())
	if one.reported == occasion {
		return
	}
	if !one.raised {
		one.raised = true
		a.gauge.WithLabelValues(one.labels...).Set(1)
		a.monitor.report(one.finding, one.about, one.owner)
	}
	if a.monitor.writeEvents(ctx, one.trouble, occasion) == nil {
		one.reported = occasion
	}
}

func (m *Monitor) report(found finding.Finding, about object.Ref, of *config.OwnerRef) {
	m.Report(found, append(telemetry.OwnerKeys(of), zap.String("namespace", about.Namespace), zap.String("name", about.Name))...)
}

func (m *Monitor) writeEvents(ctx context.Context, found trouble, occasion string) error {
	if found.set != nil {
		if err := m.WriteEvent(ctx, *found.set, found.finding, occasion); err != nil {
			return err
		}
	}
	deployed, origin := found.set, found.origin
	if found.owner != nil {
		if err := m.WriteEvent(ctx, m.Cluster.EventSubject(ctx, found.owner), found.finding, occasion); err != nil {
			return err
		}
		read, _ := m.Cluster.WatchedOwner(ctx, found.owner) // unread, it shows no marks
		deployed, origin = &read.Ref, read.ManagedBy
	}
	if release, isKnown := m.Cluster.ReleaseOf(ctx, *deployed, origin); isKnown {
		return m.WriteEvent(ctx, release, found.finding, occasion)
	}
	return nil
}
