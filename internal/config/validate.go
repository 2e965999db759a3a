package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// maxThreshold bounds how many conflicts are remembered of one object.
const maxThreshold = 100

// validate returns an error for the first key whose value makes no sense.
func (c *file) validate(given keys) error {
	const namesNobody = "is empty; name someone, or leave the key out"
	outOfRange := fmt.Sprintf("must be from 2 to %d", maxThreshold)
	nobodyMayOverride := len(c.Overrides.Users)+len(c.Overrides.Groups) == 0
	isBadMaxDuration := c.Overrides.MaxDuration < time.Minute || c.Overrides.MaxDuration > MaxOverride
	switch {
	case c.APIVersion != apiVersion:
		return given.errorAt("apiVersion", "must be "+apiVersion)
	case c.Kind != kind:
		return given.errorAt("kind", "must be "+kind)
	case given.has("workloads") && len(c.Workloads) == 0:
		return given.errorAt("workloads", "is empty; name a kind, or leave the key out")
	case c.Monitor.HeldAfter <= 0:
		return given.errorAt("monitor.heldAfter", "must be positive")
	case c.Conflicts.Window <= 0:
		return given.errorAt("conflicts.window", "must be positive")
	case c.Conflicts.Loop < 2 || c.Conflicts.Loop > maxThreshold:
		return given.errorAt("conflicts.loopThreshold", outOfRange)
	case c.Conflicts.TugOfWar < 2 || c.Conflicts.TugOfWar > maxThreshold:
		return given.errorAt("conflicts.tugOfWarThreshold", outOfRange)
	case given.has("overrides.users") && nobodyMayOverride:
		return given.errorAt("overrides.users", namesNobody)
	case given.has("overrides.groups") && nobodyMayOverride:
		return given.errorAt("overrides.groups", namesNobody)
	case given.has("overrides.maxDuration") && isBadMaxDuration:
		return given.errorAt("overrides.maxDuration", "must be from 1m to 24h")
	}
	return cmp.Or(c.validateOperators(given), c.validateExemptions(given))
}

// ValidateOwner checks a Kind.group.
func ValidateOwner(owner string) error {
	kind := schema.ParseGroupKind(owner)
	isKind := len(validation.IsDNS1035Label(strings.ToLower(kind.Kind))) == 0
	if !isKind || len(validation.IsDNS1123Subdomain(kind.Group)) > 0 {
		return fmt.Errorf("%q is not Kind.group, such as DB.example.com", owner)
	}
	return nil
}

func (c *file) validateOperators(given keys) error {
	isListed := map[string]bool{}
	for i, operator := range c.Operators {
		if key, fault := operator.firstFault(); fault != "" {
			return given.errorAt(itemKey("operators", i)+"."+key, fault)
		}
		if isListed[operator.Owner] {
			return given.errorAt(itemKey("operators", i)+".owner", operator.Owner+" is listed twice")
		}
		isListed[operator.Owner] = true
	}
	return nil
}

func (p *Profile) firstFault() (key, fault string) {
	if err := ValidateOwner(p.Owner); err != nil {
		return "owner", err.Error()
	}
	if err := new(Mode).UnmarshalText([]byte(p.Mode)); err != nil && p.Mode != "" {
		return "mode", err.Error()
	}
	if match := p.Match; match != nil {
		if len(match.Labels) == 0 || match.OwnerNameLabel == "" {
			return "match", "needs both labels and ownerNameLabel"
		}
	}
	if whole := p.BelongsTo; whole != nil {
		if ValidateOwner(whole.Owner) != nil || whole.NameLabel == "" {
			return "belongsTo", "needs an owner, as Kind.group, and a nameLabel"
		}
	}
	for key, switches := range map[string][]Switch{
		"pause": p.Pause, "stop": p.Stop,
		"deletesRefusedSetsWith": p.DeletesRefusedSetsWith, "deletesRefusedSetsUnless": p.DeletesRefusedSetsUnless,
	} {
		for i, one := range switches {
			given := slices.DeleteFunc([]string{one.Field, one.Label, one.Annotation}, func(s string) bool { return s == "" })
			if len(given) != 1 {
				return itemKey(key, i), "needs exactly one of field, label and annotation"
			}
			if fault := ownerFieldFault(one.Field); fault != "" {
				return itemKey(key, i) + ".field", fault
			}
		}
	}
	for i, consequence := range p.Consequences {
		if len(consequence.When) == 0 || consequence.Says == "" {
			return itemKey("consequences", i), "needs both when and says"
		}
	}
	for i, c := range p.Components {
		for _, named := range []struct{ key, path string }{
			{"replicas", c.Replicas}, {"image", c.Image}, {"imageTag", c.ImageTag},
			{"resources", c.Resources}, {"env", c.Env}, {"other", c.Other},
			{"imageVersion", c.ImageVersion}, {"imageUnsets", c.ImageUnsets}, {"containers", c.Containers},
			{"replicasFallback", c.ReplicasFallback}, {"imageTagFallback", c.ImageTagFallback},
		} {
			if fault := ownerFieldFault(named.path); fault != "" {
				return itemKey("components", i) + "." + named.key, fault
			}
		}
	}
	return "", ""
}

func ownerFieldFault(path string) string {
	hasEmptyName := path != "" && slices.Contains(strings.Split(path, "."), "")
	if hasEmptyName || strings.ContainsAny(strings.ReplaceAll(path, "[]", ""), "[] ") {
		return fmt.Sprintf("%q is not a field of the owner, such as spec.replicas or spec.pools[].size", path)
	}
	return ""
}

func (c *file) validateExemptions(given keys) error {
	for _, key := range given {
		if strings.HasPrefix(key.path, "exemptions[") && isNull(key.value) {
			return given.errorAt(key.path, "is empty; left out, it would match everything")
		}
	}
	const matchesNothing = "is empty, and so matches nothing"
	for i, e := range c.Exemptions {
		key := itemKey("exemptions", i)
		switch {
		case e.Users == nil && e.Groups == nil && e.Owners == nil && e.Fields == nil:
			return given.errorAt(key, "needs one of users, groups, owners and fields")
		case e.Users != nil && len(e.Users) == 0:
			return given.errorAt(key+".users", matchesNothing)
		case e.Groups != nil && len(e.Groups) == 0:
			return given.errorAt(key+".groups", matchesNothing)
		case e.Owners != nil && len(e.Owners) == 0:
			return given.errorAt(key+".owners", matchesNothing)
		case e.Fields != nil && len(e.Fields) == 0:
			return given.errorAt(key+".fields", matchesNothing)
		}
		for j, owner := range e.Owners {
			if err := ValidateOwner(owner); err != nil {
				return given.errorAt(itemKey(key+".owners", j), err.Error())
			}
		}
	}
	return nil
}
