// Package history is the command history: it lists the changes in the owners' RolloutChecks.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// ownersAtOnce is how many owners are read in parallel, as each takes requests of its own.
const ownersAtOnce = 16

var errNoRecords = errors.New("this cluster has no RolloutChecks; install the chart with rolloutChecks.enabled")

// Query selects changes. An empty field selects all.
type Query struct {
	Namespace string
	Owner     object.Ref
	Since     time.Duration
}

// Result is the document that -o json prints. It has the oldest change first.
type Result struct {
	Items []Item `json:"items"`
}

// Item is one change.
type Item struct {
	Owner object.Ref `json:"owner"`
	rolloutcheck.Change
	// Seconds is the time that the change took to reach every pod.
	Seconds *float64 `json:"seconds,omitempty"`
	// WaitsOn is absent once the change has reached every pod.
	WaitsOn *Blocker `json:"waitsOn,omitempty"`
}

// Blocker is what holds a change.
type Blocker struct {
	Reason  workload.Reason `json:"reason"`
	Message string          `json:"message"`
}

// Read lists the changes.
func Read(ctx context.Context, connection cluster.Connection, settings config.Settings, query Query) (Result, error) {
	reader := cluster.NewReader(connection, query.Namespace)
	records, err := recordsFor(ctx, reader, query)
	if err != nil {
		return Result{}, err
	}
	assessor := chain.NewAssessor(reader, chain.Options{Settings: settings, Settle: chain.DefaultSettle})
	items := make([][]Item, len(records))
	workqueue.ParallelizeUntil(ctx, ownersAtOnce, len(records), func(i int) {
		items[i] = itemsOf(ctx, reader, assessor, records[i])
	})

	result := Result{Items: []Item{}}
	for _, item := range slices.Concat(items...) {
		if query.Since == 0 || reader.Now().Sub(item.Time.Time) <= query.Since {
			result.Items = append(result.Items, item)
		}
	}
	slices.SortFunc(result.Items, func(a, b Item) int {
		return cmp.Or(a.Time.Compare(b.Time.Time), cmp.Compare(a.Owner.Namespace, b.Owner.Namespace),
			cmp.Compare(a.Owner.Name, b.Owner.Name), cmp.Compare(a.Generation, b.Generation))
	})
	return result, ctx.Err()
}

func recordsFor(ctx context.Context, reader *cluster.Reader, query Query) ([]*rolloutcheck.Check, error) {
	if isServed, err := reader.HasRecords(); !isServed {
		return nil, cmp.Or(err, errNoRecords)
	}
	if query.Owner.Kind == "" {
		return reader.Records(ctx)
	}
	records, err := reader.RecordsOf(ctx, query.Owner)
	if err == nil && len(records) == 0 {
		const format = "%s has no record; check its namespace, and that stsguard doctor finds its kind readable"
		return nil, fmt.Errorf(format, finding.Name(query.Owner.Kind+"/"+query.Owner.Name))
	}
	return records, err
}

// itemsOf assesses the owner anew, unless the record has its latest change and that has landed.
// The record's conditions are not used, as they go stale while the server is down.
func itemsOf(ctx context.Context, reader *cluster.Reader, assessor *chain.Assessor, record *rolloutcheck.Check) []Item {
	ref, changes := record.Owner(), record.Status.Changes
	read, _ := reader.Owner(ctx, reader.Catalog.Reference(ref)) // if that fails, the record alone is shown
	var waitsOn *Blocker
	if read.Generation > record.Status.Owner.Generation || len(changes) == 0 || !changes[0].Landed {
		node := assessor.AssessAll(ctx, []chain.Target{{Ref: ref}})[0]
		if node.Changes() != nil {
			changes = node.Changes()
		}
		if !node.Done {
			held, blocker := node.FirstBlocker()
			waitsOn = &Blocker{blocker.Reason, held.Ref.Kind + "/" + held.Ref.Name + ": " + blocker.Message}
		}
	}

	items := make([]Item, len(changes))
	for i, change := range changes {
		items[i] = Item{Owner: ref, Change: change}
		switch {
		case change.SupersededBy != 0:
		case !change.Landed:
			items[i].WaitsOn, items[i].Landed = waitsOn, waitsOn == nil
		case !change.LandedTime.IsZero():
			items[i].Seconds = new(change.LandedTime.Sub(change.Time.Time).Seconds())
		}
	}
	return items
}
