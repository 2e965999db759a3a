package admission

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A panic that stayed in its goroutine would end the server, where the handler's own fails open.
func TestAPanicOfABackgroundReadReachesTheHandler(t *testing.T) {
	var reads refreshes
	reads.start(func(time.Time) bool { panic("a broken read") }, true)
	require.PanicsWithValue(t, "a broken read", func() { reads.wait() })
}
