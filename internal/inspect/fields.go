package inspect

import (
	"cmp"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/field"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/policy"
)

// ForeignField is a spec field that someone other than the operator holds.
type ForeignField struct {
	Path string `json:"path"`
	// Manager is empty where only the last-applied annotation shows the edit.
	Manager string `json:"manager,omitempty"`
	// Since is the manager's latest write; managedFields keep no time per field.
	Since time.Time `json:"since,omitzero"`
	// Protected means that enforce mode would have denied the edit.
	Protected bool `json:"protected"`
	// Live and Declared are given for replicas, images and resources alone.
	Live     string `json:"live,omitempty"`
	Declared string `json:"declared,omitempty"`
	// Differs means the operator declared another value.
	Differs bool `json:"differsFromDeclared,omitempty"`

	path field.Path
}

// Manager is one managedFields entry.
type Manager struct {
	Name        string    `json:"name"`
	Operator    bool      `json:"operator"`
	Operation   string    `json:"operation"`
	Subresource string    `json:"subresource,omitempty"`
	Since       time.Time `json:"since,omitzero"`
	Fields      int       `json:"fields"`
}

// rank puts the operator first.
func (m Manager) rank() int {
	if m.Operator {
		return 0
	}
	return 1
}

func managersOf(set *object.Object, holdings *ownership.Holdings) []Manager {
	var managers []Manager
	for _, entry := range set.Managed {
		if !entry.IsStatus() {
			managers = append(managers, Manager{
				Name: entry.Manager, Operator: holdings != nil && holdings.IsOperator(entry.Manager),
				Operation: entry.Operation, Subresource: entry.Subresource, Since: entry.Time.UTC(), Fields: len(entry.Fields().Leaves()),
			})
		}
	}
	slices.SortStableFunc(managers, func(a, b Manager) int { return cmp.Compare(a.rank(), b.rank()) })
	return managers
}

func foreignFields(holdings *ownership.Holdings, exemptions policy.Exemptions) []ForeignField {
	var fields []ForeignField
	add := func(path field.Path, holder *object.Entry) {
		live, declared := holdings.Set.At(path), holdings.Declared(path)
		if field.Includes(live, declared) || exemptions.CoverManager(holder.Manager, holdings.Owner.Profile, path) {
			return
		}
		foreign := ForeignField{
			Path: path.String(), path: path, Manager: holder.Manager, Since: holder.Time.UTC(),
			Protected: holdings.Protects(path, holder.Manager), Differs: declared != nil,
		}
		if foreign.Live, _ = finding.Value(path, live); declared != nil {
			foreign.Declared, _ = finding.Value(path, declared)
		}
		fields = append(fields, foreign)
	}
	if !holdings.ShowsOperator() {
		// After a restore or a reset, holding a field says nothing about who set it.
		for _, deviation := range holdings.Deviations() {
			add(deviation.Path, &object.Entry{})
		}
		return fields
	}
	for _, entry := range holdings.Set.Managed {
		if entry.IsStatus() || holdings.IsOperator(entry.Manager) {
			continue
		}
		for _, path := range entry.Fields().Leaves() {
			if path.Under("spec") && !holdings.OperatorHolds(path) {
				add(path, entry)
			}
		}
	}
	return fields
}
