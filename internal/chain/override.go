package chain

import (
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/owner"
)

// Overrides lists the overrides for a workload in the order in which they count: its own, its owner's and its
// namespace's. config.OverrideLimits.Active picks among them.
//
// The owner may be unread. Its override counts only if the guard reviews writes to the owner's kind (isOwnersJudged),
// because nobody has checked the override otherwise.
func Overrides(onWorkload []config.Override, of owner.Owner,
	isOwnersJudged bool, onNamespace config.Override) []config.Override {
	var overrides []config.Override
	for _, override := range onWorkload {
		if of.Presence == owner.Present {
			override = override.Beside(of.Override)
		}
		overrides = append(overrides, override)
	}
	onOwner := of.Override
	if !isOwnersJudged {
		onOwner = onOwner.Unseen()
	}
	return append(overrides, onOwner, onNamespace)
}
