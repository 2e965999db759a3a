package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// maxThreshold bounds what is remembered of one object.
const maxThreshold = 100

// validate returns the first key whose value makes no sense.
func (c *file) validate(given keys) (key string, err error) {
	outOfRange := fmt.Errorf("must be from 2 to %d", maxThreshold)
	switch {
	case c.APIVersion != apiVersion:
		return "apiVersion", errors.New("must be " + apiVersion)
	case c.Kind != kind:
		return "kind", errors.New("must be " + kind)
	case given.has("workloads") && len(c.Workloads) == 0:
		return "workloads", errors.New("is empty; name a kind, or leave the key out")
	case c.Monitor.HeldAfter <= 0:
		return "monitor.heldAfter", errors.New("must be positive")
	case c.Conflicts.Window <= 0:
		return "conflicts.window", errors.New("must be positive")
	case c.Conflicts.LoopThreshold < 2 || c.Conflicts.LoopThreshold > maxThreshold:
		return "conflicts.loopThreshold", outOfRange
	case c.Conflicts.TugOfWarThreshold < 2 || c.Conflicts.TugOfWarThreshold > maxThreshold:
		return "conflicts.tugOfWarThreshold", outOfRange
	}
	if key, err := c.Overrides.validate(given); err != nil {
		return "overrides." + key, err
	}
	owners := map[string]bool{}
	for i, operator := range c.Operators {
		if key, err := validateProfile(operator); err != nil {
			return fmt.Sprintf("operators[%d].%s", i, key), err
		}
		if owners[operator.Owner] {
			return fmt.Sprintf("operators[%d].owner", i), fmt.Errorf("%s is listed twice", operator.Owner)
		}
		owners[operator.Owner] = true
	}
	for _, key := range given {
		if strings.HasPrefix(key.path, "exemptions[") && isNull(key.value) {
			return key.path, errors.New("is empty; left out, it would match everything")
		}
	}
	for i, exemption := range c.Exemptions {
		if key, err := validateExemption(exemption); err != nil {
			return fmt.Sprintf("exemptions[%d]%s", i, key), err
		}
	}
	return "", nil
}

func (o overrideKeys) validate(given keys) (key string, err error) {
	empty := errors.New("is empty; name someone, or leave the key out")
	switch longest := time.Duration(o.MaxDuration); {
	case given.has("overrides.users") && len(o.Users) == 0 && len(o.Groups) == 0:
		return "users", empty
	case given.has("overrides.groups") && len(o.Users) == 0 && len(o.Groups) == 0:
		return "groups", empty
	case given.has("overrides.maxDuration") && (longest < time.Minute || longest > MaxOverride):
		return "maxDuration", errors.New("must be from 1m to 24h")
	}
	return "", nil
}

// ValidateOwner checks a Kind.group.
func ValidateOwner(owner string) error {
	kind := schema.ParseGroupKind(owner)
	if len(validation.IsDNS1035Label(strings.ToLower(kind.Kind))) > 0 || len(validation.IsDNS1123Subdomain(kind.Group)) > 0 {
		return fmt.Errorf("%q is not Kind.group, such as DB.example.com", owner)
	}
	return nil
}

func validateProfile(p Profile) (key string, err error) {
	if err := ValidateOwner(p.Owner); err != nil {
		return "owner", err
	}
	if err := new(Mode).UnmarshalText([]byte(p.Mode)); err != nil && p.Mode != "" {
		return "mode", err
	}
	if p.Match != nil && (len(p.Match.Labels) == 0 || p.Match.OwnerNameLabel == "") {
		return "match", errors.New("needs both labels and ownerNameLabel")
	}
	if p.BelongsTo != nil && (ValidateOwner(p.BelongsTo.Owner) != nil || p.BelongsTo.NameLabel == "") {
		return "belongsTo", errors.New("needs an owner, as Kind.group, and a nameLabel")
	}
	for key, switches := range map[string][]Switch{
		"pause": p.Pause, "stop": p.Stop, "deletesRefusedSetsWith": p.DeletesRefusedSetsWith, "deletesRefusedSetsUnless": p.DeletesRefusedSetsUnless,
	} {
		for i, one := range switches {
			given := slices.DeleteFunc([]string{one.Field, one.Label, one.Annotation}, func(s string) bool { return s == "" })
			if len(given) != 1 {
				return fmt.Sprintf("%s[%d]", key, i), errors.New("needs exactly one of field, label and annotation")
			}
			if err := validateOwnerField(one.Field); err != nil {
				return fmt.Sprintf("%s[%d].field", key, i), err
			}
		}
	}
	for i, consequence := range p.Consequences {
		if len(consequence.When) == 0 || consequence.Says == "" {
			return fmt.Sprintf("consequences[%d]", i), errors.New("needs both when and says")
		}
	}
	for i, c := range p.Components {
		for _, named := range [][2]string{
			{"replicas", c.Replicas}, {"image", c.Image}, {"imageTag", c.ImageTag},
			{"resources", c.Resources}, {"env", c.Env}, {"other", c.Other},
			{"imageVersion", c.ImageVersion}, {"imageUnsets", c.ImageUnsets}, {"containers", c.Containers},
			{"replicasFallback", c.ReplicasFallback}, {"imageTagFallback", c.ImageTagFallback},
		} {
			if err := validateOwnerField(named[1]); err != nil {
				return fmt.Sprintf("components[%d].%s", i, named[0]), err
			}
		}
	}
	return "", nil
}

func validateOwnerField(path string) error {
	if path != "" && (slices.Contains(strings.Split(path, "."), "") || strings.ContainsAny(strings.ReplaceAll(path, "[]", ""), "[] ")) {
		return fmt.Errorf("%q is not a field of the owner, such as spec.replicas or spec.pools[].size", path)
	}
	return nil
}

func validateExemption(e Exemption) (key string, err error) {
	empty := errors.New("is empty, and so matches nothing")
	switch {
	case e.Users == nil && e.Groups == nil && e.Owners == nil && e.Fields == nil:
		return "", errors.New("needs one of users, groups, owners and fields")
	case e.Users != nil && len(e.Users) == 0:
		return ".users", empty
	case e.Groups != nil && len(e.Groups) == 0:
		return ".groups", empty
	case e.Owners != nil && len(e.Owners) == 0:
		return ".owners", empty
	case e.Fields != nil && len(e.Fields) == 0:
		return ".fields", empty
	}
	for i, owner := range e.Owners {
		if err := ValidateOwner(owner); err != nil {
			return fmt.Sprintf(".owners[%d]", i), err
		}
	}
	return "", nil
}
