package report

import (
	"maps"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
)

const (
	// defaultPeriod is what the lines must cover without --since. Some automation runs only once a week.
	defaultPeriod = 7 * 24 * time.Hour
	// maxGap allows for one lost heartbeat.
	maxGap = 2*time.Hour + time.Minute
	// maxReplicas bounds the names that are kept for one hour.
	maxReplicas = 64
)

// Coverage says whether the lines cover the period that was asked for.
type Coverage struct {
	Asked    Period `json:"asked"`
	Complete bool   `json:"complete"`
	// Gaps are the times for which the log of some replica, or of all, is missing,
	// and the hours with a line that cannot be read or a write that was not judged.
	Gaps []Period `json:"gaps,omitempty"`
}

func (c Coverage) withoutGaps() time.Duration {
	covered := c.Asked.To.Sub(c.Asked.From)
	for _, gap := range c.Gaps {
		covered -= gap.To.Sub(gap.From)
	}
	return covered
}

// hours has an entry for each hour with a line, by the hour's start in Unix time.
type hours map[int64]*hour

// hour has the times of an hour's first and last line, and the replicas that logged a heartbeat in it.
type hour struct {
	Period
	replicas []string
}

func (h hours) add(l line) {
	start := l.time.Truncate(time.Hour).Unix()
	if h[start] == nil {
		h[start] = &hour{}
	}
	seen := h[start]
	seen.add(l.time)
	if l.message == finding.Heartbeat && len(seen.replicas) < maxReplicas && !slices.Contains(seen.replicas, l.replica) {
		seen.replicas = append(seen.replicas, l.replica)
	}
}

// losses has the time of each hour's last unreadable line or unjudged write, by the hour's start in Unix time.
type losses map[int64]time.Time

func (l losses) add(at time.Time) {
	start := at.Truncate(time.Hour).Unix()
	l[start] = latest(l[start], at)
}

// within returns the parts of a period that lie in an hour with a loss.
func (l losses) within(asked Period) []Period {
	var gaps []Period
	for _, at := range l {
		if at.Before(asked.From) {
			continue
		}
		start := at.Truncate(time.Hour)
		to := earliest(start.Add(time.Hour), asked.To)
		from := earliest(latest(start, asked.From), to)
		gaps = append(gaps, Period{from, to})
	}
	return gaps
}

// merged sorts gaps, and joins those that touch.
func merged(gaps []Period) []Period {
	slices.SortFunc(gaps, func(a, b Period) int { return a.From.Compare(b.From) })
	var joined []Period
	for _, gap := range gaps {
		if last := len(joined) - 1; last >= 0 && !gap.From.After(joined[last].To) {
			joined[last].add(gap.To)
		} else {
			joined = append(joined, gap)
		}
	}
	return joined
}

// cover adds the times without lines to the gaps that are known.
func (h hours) cover(asked Period, gaps []Period) Coverage {
	var last time.Time
	addGapUpTo := func(next time.Time) {
		gap := Period{latest(last, asked.From), earliest(next, asked.To)}
		isLarge := next.Sub(last) > maxGap
		if last.IsZero() {
			// The first line of a quiet guard may come late. But a first line after 30 minutes of a period of one hour
			// more likely means that the guard had only just started.
			isLarge = next.Sub(asked.From) > min(maxGap, asked.To.Sub(asked.From)/20)
		}
		if isLarge && gap.To.After(gap.From) {
			gaps = append(gaps, gap)
		}
	}
	for _, seen := range h.withAllReplicas(asked) {
		addGapUpTo(seen.From)
		last = seen.To
	}
	addGapUpTo(asked.To)
	return Coverage{Asked: asked, Complete: gaps == nil, Gaps: merged(gaps)}
}

// withAllReplicas leaves out the hours that lack the heartbeat of some replica, as the missing log may
// hold a denial. The number of replicas is the highest that lasted for two hours in a row, as a rollout of the guard
// adds a pod for a short time: heartbeats from 2, 2, 3, 2 and 1 replicas mean 2, and the last hour is left out.
func (h hours) withAllReplicas(asked Period) []*hour {
	starts := slices.Sorted(maps.Keys(h))
	all := 0
	for _, start := range starts {
		if next := h[start+int64(time.Hour/time.Second)]; next != nil && !next.To.Before(asked.From) {
			all = max(all, min(len(h[start].replicas), len(next.replicas)))
		}
	}
	var whole []*hour
	for _, start := range starts {
		if all <= 1 || len(h[start].replicas) >= all {
			whole = append(whole, h[start])
		}
	}
	return whole
}

func latest(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func earliest(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
