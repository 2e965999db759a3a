package chain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// Link sets a field of the owner beside the set's.
type Link struct {
	Path       string `json:"path"`
	Live       string `json:"live"`
	OwnerField string `json:"ownerField"`
	Asked      string `json:"askedByOwner"`
	Differs    bool   `json:"differs,omitempty"`
	// Guess marks a field that only its name ties to the set's, or whose value the operator may adjust.
	Guess bool `json:"byNameAlone,omitempty"`
	// Note says why the two values need not be the same.
	Note string `json:"note,omitempty"`

	Kind *owner.Kind `json:"-"`
	Set  object.Ref  `json:"-"`
	// Edit is the hand edit that made the difference, or nil.
	Edit *owner.Trace `json:"-"`
	// Title names the setting in a table.
	Title string `json:"-"`
	// Item names the env entry or the claim template, where the setting is one.
	Item string `json:"-"`
	// Claims names those that a storage size is about.
	Claims []string `json:"-"`
}

const unset = "unset"

// String says how the two differ.
func (l Link) String() string {
	set := finding.Name(l.Set.Name)
	said := fmt.Sprintf("%s asks for %s, and %s has %s", finding.Name(l.OwnerField), l.Asked, set, l.Live)
	if l.Kind.Hidden != nil {
		said = fmt.Sprintf("%s has %s, and %s does not", finding.Name(l.OwnerField), finding.Name(cmp.Or(l.Item, "a "+l.Kind.Name)), set)
	}
	switch {
	case l.Edit == nil:
		return said
	case l.Edit.Manager == "":
		return said + " after a hand edit"
	}
	return said + " after a hand edit by " + finding.Name(l.Edit.Manager)
}

// Surroundings is what has been read around one set. Any of it may be absent.
type Surroundings struct {
	Pods   []workload.Pod
	Claims []Claim
	// Autoscaled is true if an autoscaler aims at the set.
	Autoscaled bool
}

// Compare links each setting of a set with its owner's. It leaves out what is not the operator's to set, such as replicas under an autoscaler.
func Compare(pair *owner.Map, outline owner.Outline, exemptions config.Exemptions, around Surroundings) []Link {
	var links []Link
	c := comparison{pair, outline, exemptions, around}
	for _, setting := range pair.Settings() {
		for _, ask := range pair.Asks(setting) {
			if ask.Kind.Hidden == nil || c.mayDiffer(ask) {
				links = c.appendLink(links, ask)
			}
		}
		links = append(links, addedByOperator(pair, outline, setting)...)
	}
	return links
}

type comparison struct {
	pair       *owner.Map
	outline    owner.Outline
	exemptions config.Exemptions
	around     Surroundings
}

// appendDoubts is Compare without the settings that plainly agree, which are nearly all.
func (c comparison) appendDoubts(links []Link) []Link {
	for _, setting := range c.pair.Settings() {
		for _, ask := range c.pair.Asks(setting) {
			if c.mayDiffer(ask) {
				links = c.appendLink(links, ask)
			}
		}
	}
	return links
}

// mayDiffer is always true of a storage size, as the claims decide.
func (c comparison) mayDiffer(ask *owner.Ask) bool {
	return ask.Kind == owner.Storage || !ask.IsMetBy(c.pair.Set.At(ask.Path))
}

func (c comparison) appendLink(links []Link, ask *owner.Ask) []Link {
	edit := c.outline.EditOf(ask.Path)
	var manager string
	if edit != nil {
		manager = edit.Manager
	}
	if c.exemptions.CoverManager(manager, c.pair.Owner.Profile, ask.Path) || ask.Kind == owner.Count && c.around.Autoscaled {
		return links
	}
	link := linkOf(c.pair, ask, c.around)
	// A difference from a change that the owner got after the edit is the operator's delay.
	snapshot := c.pair.Snapshot
	if link.Differs && edit != nil && (edit.Since.IsZero() && ask.Kind != owner.Count || snapshot.Changed.IsZero() || snapshot.Precedes(edit.Since)) {
		link.Edit = edit
	}
	return append(links, link)
}

func linkOf(pair *owner.Map, ask *owner.Ask, around Surroundings) Link {
	live := owner.ValueIn(pair.Set, ask.Path)
	link := Link{
		Path: ask.Path.String(), OwnerField: ask.Field(), Differs: !ask.IsMetBy(live), Guess: ask.Guess,
		Kind: ask.Kind, Set: pair.Set.Ref, Item: ask.Path.ItemName(len(ask.Path) - 1),
		Live: shown(live), Asked: shown(ask.Value),
	}
	link.Title = titleOf(ask.Kind, ask.Path)
	switch {
	case ask.Kind.Hidden != nil:
		link.Live, link.Asked = ask.Kind.Hidden.Live, ask.Kind.Hidden.Asked
	case ask.Kind == owner.Storage:
		link.Claims = ClaimNames(pair.Set, link.Item)
		link.compareClaims(ask.Value, live, link.ClaimsAmong(around.Claims))
	case ask.BelowMinimum:
		link.Note = "the operator's own choice, as it raises a limit to its minimum"
	case ask.Kind == owner.Count && pair.Snapshot.Stopped && live.Int(0) == 0 && link.Differs:
		link.Differs, link.Note = false, "the owner is stopped"
	case ask.SharedWith != nil:
		link.Live = fmt.Sprintf("%s (%d in all %d sets)", link.Live, ask.Total(live), len(ask.SharedWith)+1)
	}
	return link
}

func shown(value *field.Node) string {
	switch {
	case value.Text() == "":
		return unset
	case image.Parse(value.Text()).Repository == "" && !field.IsAmount(value):
		return finding.Invalid
	}
	return text.Clip(value.Text(), finding.MaxValue)
}

// titleOf gives titles such as "db: limits.cpu" and "env: ROLE".
func titleOf(kind *owner.Kind, path field.Path) string {
	in, inContainer := path.InContainer()
	switch item := path.ItemName(len(path) - 1); {
	case item != "":
		return kind.Name + ": " + item
	case inContainer:
		return in.Name + ": " + strings.TrimPrefix(strings.TrimPrefix(in.Rest.String(), ".resources"), ".")
	}
	return kind.Name
}

// addedByOperator lists the limits and requests that a set has, and its owner does not ask for.
func addedByOperator(pair *owner.Map, outline owner.Outline, setting owner.Setting) []Link {
	if setting.Kind != owner.Resources || pair.Snapshot.Presence != owner.Present {
		return nil
	}
	source := pair.Source(setting)
	if source.Basis < owner.Corroborated {
		return nil
	}
	var links []Link
	for _, side := range []string{"limits", "requests"} {
		for name, amount := range pair.Set.At(setting.Path).Get(side).Members {
			if path := setting.Path.Below(side, name); pair.Ask(path) == nil && outline.EditOf(path) == nil {
				links = append(links, Link{
					Path: path.String(), Live: finding.Name(amount.Text()), OwnerField: source.Path.String(), Asked: unset, Note: "the operator added it",
					Kind: setting.Kind, Set: pair.Set.Ref, Title: titleOf(setting.Kind, path),
				})
			}
		}
	}
	return links
}

// firstDifference prefers one that no hand edit made. It returns nil if there is none.
func firstDifference(links []Link, guess bool) *Link {
	differs := func(link Link) bool { return link.Differs && link.Guess == guess }
	i := slices.IndexFunc(links, func(link Link) bool { return differs(link) && link.Edit == nil })
	if i < 0 {
		i = slices.IndexFunc(links, differs)
	}
	if i < 0 {
		return nil
	}
	return new(links[i]) // a copy, which does not keep the others alive
}
