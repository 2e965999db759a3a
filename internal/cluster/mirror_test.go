package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

var errListed = errors.New("the list has ended")

// slowPage lists one object after a delay, and refuses the watch so that Sync returns.
type slowPage struct {
	delay   time.Duration
	onReady func()
}

func (p slowPage) List(ctx context.Context, _ metav1.ListOptions) (*corev1.NamespaceList, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(p.delay):
		p.onReady()
		return &corev1.NamespaceList{Items: make([]corev1.Namespace, 1)}, nil
	}
}

func (slowPage) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return nil, errListed
}

func TestMirrorsThatTakeTurnsHoldOnePageAndOutlastAHungOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var held atomic.Int32
		turns := newPageTurns()
		run := func(delay time.Duration) error {
			source := slowPage{delay, func() { assert.EqualValues(t, 1, held.Add(1), "pages in memory") }}
			mirror := NewMirror(source, func(runtime.Object) bool {
				time.Sleep(2 * time.Second)
				held.Add(-1)
				return true
			})
			mirror.turns = turns
			return mirror.Sync(t.Context())
		}
		var mirrors sync.WaitGroup
		mirrors.Go(func() { assert.ErrorIs(t, run(time.Hour), context.DeadlineExceeded) })
		synctest.Wait()
		for range 20 {
			mirrors.Go(func() { assert.ErrorContains(t, run(time.Second), errListed.Error()) })
		}
		mirrors.Wait()
	})
}
