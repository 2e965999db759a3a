package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const mebibyte = 1 << 20

func TestTheMemoryLimitLeavesRoomForGarbage(t *testing.T) {
	require.EqualValues(t, 64*mebibyte, memoryLimitFor([]int64{5 * mebibyte}))
	require.EqualValues(t, 128*mebibyte, memoryLimitFor([]int64{90 * mebibyte, 120 * mebibyte}))
}

func TestABurstDoesNotRaiseTheMemoryLimit(t *testing.T) {
	require.EqualValues(t, 64*mebibyte, memoryLimitFor([]int64{5 * mebibyte, 90 * mebibyte, 90 * mebibyte}))
}
