package config

import "time"

// Thresholds says how much repetition makes a loop or a tug of war.
type Thresholds struct {
	Window         time.Duration
	Loop, TugOfWar int
}
