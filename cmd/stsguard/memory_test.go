package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheMemoryLimitLeavesRoomForGarbage(t *testing.T) {
	const mebibyte = 1 << 20
	require.EqualValues(t, 64*mebibyte, memoryLimitFor(5*mebibyte))
	require.EqualValues(t, 128*mebibyte, memoryLimitFor(90*mebibyte))
}
