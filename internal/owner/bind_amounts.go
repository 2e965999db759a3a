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
	if b.main.Name == "" || b.tieOf(b.main.Setting(workload.Resources, "")) != nil {
		return
	}

	free := filter(b.candidatesFor(Resources, ""), func(c candidate) bool { return !b.shared.profiled[c.Field] })
	if free == nil {
		b.choose(filter(b.resourceTies(b.main, b.unnamedAmounts(Resources)), b.agrees))
		return
	}
	blocks := fieldsIn(closest(free))
	ties := b.resourceTies(b.main, blocks)
	if !b.isMainCertain && !slices.ContainsFunc(ties, b.agrees) {
		for _, t := range ties {
			t.doubt()
		}
		for _, other := range b.appContainers() {
			if agreeing := filter(b.resourceTies(other, blocks), b.agrees); agreeing != nil && b.tieOf(agreeing[0].setting) == nil {
				ties = agreeing
				break
			}
		}
	}
	b.choose(ties)
}

func (b *binder) unnamedAmounts(fieldType FieldType) []*Field {
	return filter(b.shared.unnamedAmounts, func(f *Field) bool { return f.fieldType == fieldType && !b.shared.profiled[f] })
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
func (b *binder) resourceBindings(setting workload.Setting, blocks ...*Field) []Binding {
	var bindings []Binding
	for _, block := range blocks {
		for _, amount := range block.quantities() {
			setting.Key = amount.Name
			if slices.ContainsFunc(bindings, func(earlier Binding) bool { return earlier.Setting == setting }) {
				continue
			}
			binding := b.asking(setting, amount.Quantity, block)
			if strings.HasPrefix(amount.Name, "limits.") && b.Tree.Reference.Profile.RaisesLimits() {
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
	var left []string
	for _, claim := range b.claimNames() {
		if named := sizesOf(claim); named != nil {
			b.choose(b.storageTies(claim, named))
		} else {
			left = append(left, claim)
		}
	}

	sizes := sizesOf("")
	main := prefer(left, func(claim string) bool { return hasWord(claim, "data") })
	for _, claim := range left {
		switch {
		case sizes == nil:
			b.choose(filter(b.storageTies(claim, b.unnamedAmounts(Size)), b.agrees))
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
		t := derivedTie(setting, size, []Binding{b.asking(setting, size.value, size)})
		if !size.pathHasWord(storageWords...) && !b.agrees(t) {
			t.doubt()
		}
		ties = append(ties, t)
	}
	return ties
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
			return !isMet[c.Field] && c.pathHasWord(storageWords...) && !c.pathHasWord("ephemeral", "empty")
		})
		if b.Workload.Kind == workload.StatefulSet && lacking != nil {
			b.choose(tentative(b.storageTies("", fieldsIn(closest(lacking)[:1]))))
		}
	}
}
