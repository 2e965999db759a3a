package cluster

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
)

// turnTimeout keeps a kind whose list hangs, as behind a dead conversion webhook, from holding up the others.
const turnTimeout = 10 * time.Second

// pageTurns lets several mirrors hold only one page between them. A nil one sets no limit.
type pageTurns struct{ turn *semaphore.Weighted }

func newPageTurns() *pageTurns { return &pageTurns{semaphore.NewWeighted(1)} }

func (p *pageTurns) take(ctx context.Context, readPage func(context.Context) error) error {
	if p == nil {
		return readPage(ctx)
	}
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.turn.Release(1)
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	return readPage(ctx)
}
