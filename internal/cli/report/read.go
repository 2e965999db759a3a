// Package report is the command report: it sums up the guard's log for each owner kind, and proposes a config.
package report

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const (
	// maxLine is far above any line of the guard's.
	maxLine = 1 << 20
	// retrySpan is how close together the API server's and kubectl's retries of one write are.
	retrySpan = 2 * time.Second
	// recentWrites bounds the memory that recognises them.
	recentWrites = 1 << 16
)

// Reader takes in log lines. What it keeps does not grow with their number.
type Reader struct {
	since  time.Time
	lines  Lines
	period Period
	hours  hours
	// lostLog marks a loss at an unknown time: a pod's log, or a line, that could not be read.
	lostLog bool
	losses  losses
	kinds   map[string]*tally
	// onNamespaces has the overrides that are on no owner kind.
	onNamespaces overrides
	recent       *simplelru.LRU[moment, time.Time]
	seed         maphash.Seed
}

// moment is the hash of a write, and its time in units of retrySpan.
type moment struct {
	write uint64
	span  int64
}

// NewReader returns a reader that leaves out the lines from before since.
func NewReader(since time.Time) *Reader {
	recent, _ := simplelru.NewLRU[moment, time.Time](recentWrites, nil) // fails only for a size below one
	return &Reader{
		since: since, hours: hours{}, losses: losses{}, kinds: map[string]*tally{}, onNamespaces: overrides{},
		recent: recent, seed: maphash.MakeSeed(),
	}
}

// Read takes in one log. One that has text, and no line of the guard's, is an error.
func (r *Reader) Read(log io.Reader) error {
	lines, before := bufio.NewReaderSize(text.Decode(log), maxLine), r.lines
	hasOurs, isRest, number := false, false, 0
	for {
		raw, isCut, err := lines.ReadLine()
		switch {
		case errors.Is(err, io.EOF) && !hasOurs && r.lines != before:
			return errNotOurs
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		startsLine := !isRest
		isRest = isCut
		if startsLine {
			number++
		}
		if !startsLine || len(bytes.TrimSpace(raw)) == 0 {
			continue
		}
		r.lines.Read++
		switch l, err := parseLine(raw); {
		case errors.Is(err, errNotOurs):
			r.lines.Skipped++
		case errors.Is(err, errUnreadable):
			r.takeUnreadable(l.time, number)
		case err != nil:
			return fmt.Errorf("line %d: %w", number, err)
		default:
			hasOurs = true
			r.take(l)
		}
	}
}

// takeUnreadable leaves a gap, as the line may be the one that stands in the way of enforce.
func (r *Reader) takeUnreadable(at time.Time, number int) {
	switch {
	case at.IsZero():
		r.lostLog = true
	case at.Before(r.since):
		r.lines.TooOld++
		return
	default:
		r.period.add(at)
		r.losses.add(at)
	}
	r.lines.Unreadable++
	r.lines.FirstUnreadable = cmp.Or(r.lines.FirstUnreadable, number)
}

func (r *Reader) take(l line) {
	r.hours.add(l)
	if l.time.Before(r.since) {
		r.lines.TooOld++
		return
	}
	r.period.add(l.time)
	switch {
	case l.isSignOfLife():
	case l.dryRun:
		r.lines.DryRuns++
	case l.isFinding() && r.isRetry(l):
		r.lines.Retries++
	case l.reason == string(finding.FailedOpen):
		r.lines.FailedOpen++
		r.losses.add(l.time)
	case l.resource == "namespaces" && l.reason == string(finding.OverrideSet):
		r.onNamespaces.add(l, l.name)
	default:
		r.count(l)
	}
}

// isRetry reports whether the same write was counted within retrySpan before or after this line.
// The lines are not in order, as the logs of several pods come one after another.
func (r *Reader) isRetry(l line) bool {
	write := maphash.Comparable(r.seed, [...]string{
		l.user, l.manager, l.namespace, l.name, l.reason, l.message, l.note, l.written, strings.Join(l.fields, ","),
	})
	span := l.time.UnixNano() / int64(retrySpan)
	for _, near := range []int64{span, span - 1, span + 1} {
		if counted, found := r.recent.Peek(moment{write, near}); found && l.time.Sub(counted).Abs() <= retrySpan {
			return true
		}
	}
	r.recent.Add(moment{write, span}, l.time)
	return false
}

func (r *Reader) count(l line) {
	if l.ownerKind != "" && r.kinds[l.ownerKind] == nil && len(r.kinds) < maxKept {
		r.kinds[l.ownerKind] = &tally{operators: writers{}, denied: writers{}, unverified: writers{}, overrides: overrides{}}
	}
	if counted := r.kinds[l.ownerKind]; counted != nil {
		counted.add(l)
	}
}
