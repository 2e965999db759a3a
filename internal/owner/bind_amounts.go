package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/workload"
)

func (b *binder) deriveResources() {
	for _, container := range b.Workload.Containers {
		if b.tieOf(container.Setting(workload.Resources, "")) == nil {
			b.choose(b.resourceTies(container, fieldsIn(closest(b.candidatesFor(Resources, container.Name)))))
		}
	}
	if b.main.Name != "" && b.tieOf(b.main.Setting(workload.Resources, "")) == nil {
		b.choose(b.mainResourceTies())
	}
	for _, container := range b.Workload.Containers {
		if b.tieOf(container.Setting(workload.Resources, "")) == nil {
			b.choose(b.resourceTies(container, fieldsIn(closest(b.looseResources(container, 0)))))
		}
	}
}

// mainResourceTies may give a block to another container, where only its values show which is the main one.
func (b *binder) mainResourceTies() []*tie {
	free := filter(b.candidatesFor(Resources, ""), func(c candidate) bool { return !b.shared.profiled[c.Field] })
	blocks := fieldsIn(closest(slices.Concat(free, b.looseResources(b.main, 0))))
	if blocks == nil {
		near := b.resourceTies(b.main, fieldsIn(closest(b.looseResources(b.main, 1))))
		doubtEach(near)
		return near
	}
	ties := b.resourceTies(b.main, blocks)
	if b.isMainCertain || slices.ContainsFunc(ties, b.agrees) {
		return ties
	}
	for _, other := range b.appContainers() {
		agreeing := filter(b.resourceTies(other, blocks), b.agrees)
		if agreeing != nil && b.tieOf(agreeing[0].setting) == nil {
			return agreeing
		}
	}
	doubtEach(ties)
	return ties
}

// looseResources returns the blocks that have all of a container's limits and requests, but for so many of the values.
func (b *binder) looseResources(container workload.Container, tolerated int) []candidate {
	return filter(b.looseCandidates(Resources, container), func(c candidate) bool {
		asked := map[string]string{}
		for amount := range container.Resources {
			asked[amount.Name] = ""
		}
		for _, amount := range c.quantities() {
			asked[amount.Name] = amount.Quantity
		}
		same, other := 0, 0
		for name, quantity := range asked {
			switch given, isKnown := b.Workload.Given(container.Setting(workload.Resources, name)); {
			case !isKnown:
			case field.SameAmount(given, quantity):
				same++
			default:
				other++
			}
		}
		return same > 0 && other <= tolerated
	})
}

func (b *binder) resourceTies(container workload.Container, blocks []*Field) []*tie {
	setting := container.Setting(workload.Resources, "")
	var ties []*tie
	for _, block := range blocks {
		ties = append(ties, derivedTie(setting, block, b.resourceBindings(setting, block)))
	}
	return tentative(ties)
}

// resourceBindings takes each limit and request from the first block that has it.
func (b *binder) resourceBindings(setting workload.Setting, blocks ...*Field) []Tie {
	var bindings []Tie
	for _, block := range blocks {
		for _, amount := range block.quantities() {
			setting.Key = amount.Name
			if slices.ContainsFunc(bindings, func(earlier Tie) bool { return earlier.Setting == setting }) {
				continue
			}
			binding := b.asking(setting, amount.Quantity, block)
			if strings.HasPrefix(amount.Name, "limits.") && b.Tree.Reference.Profile.MinimumLimits.IsTrue() {
				given, _ := b.Workload.Given(setting)
				order, _ := field.CompareAmounts(given, amount.Quantity)
				binding.BelowMinimum, binding.Guess = order > 0, order > 0
			}
			bindings = append(bindings, binding)
		}
	}
	return bindings
}

// deriveStorage gives a size that names no claim template to the only one that is left, or else to the one for data.
func (b *binder) deriveStorage() {
	sizesOf := func(claim string) []*Field {
		return fieldsIn(closest(filter(b.candidatesFor(Size, ""), func(c candidate) bool { return c.claim == claim })))
	}
	loose := b.looseCandidates(Size, b.main)
	var left []string
	for _, claim := range b.claimNames() {
		// No unknown key hides spec.db.tuning.storage.wal.size from the claim template wal.
		isBelowClaim := func(c candidate) bool { return c.in.branch != nil && c.parent.step.Key == claim }
		if named := sizesOf(claim); named != nil {
			b.choose(b.storageTies(claim, named))
		} else if named := filter(loose, isBelowClaim); named != nil && sizesOf("") == nil {
			b.choose(b.storageTies(claim, fieldsIn(closest(named))))
		} else {
			left = append(left, claim)
		}
	}

	sizes := sizesOf("")
	main := prefer(left, func(claim string) bool { return hasWord(claim, "data") })
	for _, claim := range left {
		switch {
		case sizes == nil:
			b.choose(filter(b.storageTies(claim, fieldsIn(loose)), b.agrees))
		case len(main) > 1:
			b.choose(filter(b.storageTies(claim, sizes), b.agrees))
		case claim == main[0]:
			b.choose(b.storageTies(claim, sizes))
		}
	}
}

func (b *binder) storageTies(claim string, sizes []*Field) []*tie {
	setting := workload.Setting{Type: workload.Storage, Key: claim}
	var ties []*tie
	for _, size := range sizes {
		t := derivedTie(setting, size, []Tie{b.asking(setting, size.value, size)})
		if !size.pathHasWord(storageWords...) && !b.agrees(t) {
			t.doubt()
		}
		ties = append(ties, t)
	}
	return ties
}

// isBehindUnknownKey is true of storage.s3.size, and false of spec.components.db.storage.size.
func (c candidate) isBehindUnknownKey() bool {
	return c.in.isIndirect && (c.in.branch == nil || !c.in.branch.isIndirect)
}

// findLackingStorage is for a size that was added to an owner whose sets have no volume claims.
func findLackingStorage(binders []*binder) {
	isMet := map[*Field]bool{}
	for _, b := range binders {
		for _, c := range b.candidatesFor(Size, "") {
			isMet[c.Field] = isMet[c.Field] || b.Workload.MountsClaims
		}
	}
	for _, b := range binders {
		lacking := filter(b.candidatesFor(Size, ""), func(c candidate) bool {
			isVolume := c.pathHasWord(storageWords...) && !c.pathHasWord("ephemeral", "empty")
			return isVolume && !isMet[c.Field] && !c.isBehindUnknownKey()
		})
		if b.Workload.Kind.HasOrdinals && lacking != nil {
			b.choose(tentative(b.storageTies("", fieldsIn(closest(lacking)[:1]))))
		}
	}
}
