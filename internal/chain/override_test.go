package chain_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestWhichOverridesCount(t *testing.T) {
	now := time.Now()
	annotated := fmt.Sprintf("metadata: {annotations: {%s: %q, %s: repair}}", config.OverrideUntil, apistub.Ago(-time.Minute), config.OverrideReason)
	byOperator := fmt.Sprintf(`metadata: {managedFields: [{manager: operator, fieldsV1: {"f:metadata": {"f:annotations": {"f:%s": {}, "f:%s": {}}}}}]}`,
		config.OverrideUntil, config.OverrideReason)
	set, err := object.Parse([]byte(apistub.Set("db", annotated, byOperator)))
	require.NoError(t, err)
	copied := []config.Override{config.OverrideOnWorkload(set, func(string) bool { return true })}
	without := owner.Owner{Presence: owner.Present}
	with := owner.Owner{Presence: owner.Present, Override: config.OverrideOn(config.OnOwner, set)}
	for name, row := range map[string]struct {
		onWorkload       []config.Override
		of               owner.Owner
		isJudged, counts bool
	}{
		"the owner's":                         {nil, with, true, true},
		"not where nobody has checked it":     {nil, with, false, false},
		"a copy, where the owner is unread":   {copied, owner.Owner{}, true, true},
		"not one that the owner has given up": {copied, without, true, false},
	} {
		first := chain.Overrides(row.onWorkload, row.of, row.isJudged, config.Override{})[0]
		require.Equal(t, row.counts, config.OverrideLimits{}.Bound(first).Check(now) == nil, name)
	}
}
