package advice

import (
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/workload"
)

// ForeignField is a spec field that someone other than the operator has changed.
type ForeignField struct {
	Path string `json:"path"`
	// Manager is empty where managedFields do not show the edit.
	Manager string `json:"manager,omitempty"`
	// Since is the manager's latest write, as managedFields keep no time for each field.
	Since time.Time `json:"since,omitzero"`
	// Protected means that enforce mode would have denied the edit, and Rule says by which rule.
	Protected bool   `json:"protected"`
	Rule      string `json:"rule,omitempty"`
	// Live and Declared are given only for replicas, images and resources, which cannot hold a secret.
	Live     string `json:"live,omitempty"`
	Declared string `json:"declared,omitempty"`
	// Differs means that the operator declared another value.
	Differs bool `json:"differsFromDeclared,omitempty"`
	// Asked is the owner's value, where that is known.
	Asked   string `json:"askedByOwner,omitempty"`
	Removed bool   `json:"removed,omitempty"`
	// ThroughScale marks replicas after a scale to 0, which leaves no manager behind.
	ThroughScale bool `json:"throughScale,omitempty"`
	// MayBeOperator marks a manager that may be the operator under a new name.
	MayBeOperator bool `json:"mayBeOperator,omitempty"`
	// MayBeUndone marks a value that may be the operator's own, put back by hand after an edit.
	MayBeUndone bool `json:"mayBeUndone,omitempty"`

	path field.Path
}

func foreignFields(w *chain.Workload) []ForeignField {
	var fields []ForeignField
	for _, edit := range w.HandEdits {
		foreign := ForeignField{
			Path: edit.Path.String(), path: edit.Path, Manager: edit.Manager, Since: edit.Since.UTC(),
			Protected: edit.IsProtected, Rule: edit.Rule,
			Differs: edit.IsDeclared, Declared: edit.Declared, Asked: edit.Asked,
			Removed: edit.IsRemoval(), ThroughScale: edit.ThroughScale,
			MayBeOperator: edit.MayBeOperator, MayBeUndone: edit.MayBeUndone,
		}
		var live *field.Node
		if setting, _ := workload.SettingOf(edit.Path); !edit.IsRemoval() {
			live = field.String(w.Value(setting))
		}
		foreign.Live, _ = finding.Value(edit.Path, live)
		fields = append(fields, foreign)
	}
	return fields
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

// managers lists the operator's entries first, and leaves out those of the status.
func (s *Stored) managers() []Manager {
	var operators, others []Manager
	for _, entry := range s.live.Managed {
		if entry.IsStatus() {
			continue
		}
		manager := Manager{
			Name: entry.Manager, Operator: s.holdings != nil && s.holdings.IsOperator(entry.Manager),
			Operation: entry.Operation, Subresource: entry.Subresource,
			Since: entry.Time.UTC(), Fields: len(entry.Fields().Leaves()),
		}
		if manager.Operator {
			operators = append(operators, manager)
		} else {
			others = append(others, manager)
		}
	}
	return append(operators, others...)
}
