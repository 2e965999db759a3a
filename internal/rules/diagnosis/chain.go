package diagnosis

import (
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/owner"
)

// OwnerStatus is how the owner stands.
type OwnerStatus struct {
	Missing     bool `json:"missing,omitempty"`
	Terminating bool `json:"terminating,omitempty"`
	Paused      bool `json:"paused,omitempty"`
	// ObservedGeneration is absent where the operator does not report it.
	Generation         int64             `json:"generation,omitempty"`
	ObservedGeneration int64             `json:"observedGeneration,omitempty"`
	Failing            []owner.Condition `json:"failingConditions,omitempty"`
	GeneratedBy        *object.Ref       `json:"generatedBy,omitempty"`
}

func ownerStatus(state owner.Snapshot) *OwnerStatus {
	if state.Presence == owner.Unread {
		return nil
	}
	status := &OwnerStatus{
		Missing: state.Gone(), Terminating: state.Terminating, Paused: state.Paused(),
		Generation: state.Generation, ObservedGeneration: state.Observed, Failing: state.Failing,
	}
	if state.GeneratedBy.Kind != "" {
		status.GeneratedBy = &state.GeneratedBy
	}
	return status
}

// Link sets a field of the owner beside the set's.
type Link struct {
	Path       string `json:"path"`
	Live       string `json:"live"`
	OwnerField string `json:"ownerField"`
	Asked      string `json:"askedByOwner"`
	Differs    bool   `json:"differs,omitempty"`
	// ByNameAlone marks a field that only its name ties to the set's.
	ByNameAlone bool `json:"byNameAlone,omitempty"`
}

// chain leaves out what is not the operator's to set, such as replicas under an autoscaler.
func (c *Case) chain(pair *owner.Map, evidence Evidence) []Link {
	var links []Link
	for _, setting := range owner.SettingsOf(c.set) {
		for _, ask := range pair.Asks(setting) {
			exempt := func(manager string) bool {
				return c.setting.Policy.Exemptions.CoverManager(manager, pair.Owner.Profile, ask.Path)
			}
			live := c.set.At(ask.Path)
			asked, shown := finding.Value(ask.Path, ask.Value)
			if !shown || c.set.HeldBy(ask.Path, exempt) || setting.Kind == owner.Count && evidence.Autoscaled {
				continue
			}
			link := Link{Path: ask.Path.String(), OwnerField: ask.Field(), Asked: asked, Differs: !ask.IsMetBy(live), ByNameAlone: ask.Guess}
			link.Live, _ = finding.Value(ask.Path, live)
			links = append(links, link)
		}
	}
	return links
}
