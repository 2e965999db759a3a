package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// warnings lists, each with its key and line, the values that load but can never match.
// The functions below each return what is wrong with one value, or "".
func (c *file) warnings(given keys, builtin []Profile) []string {
	var warnings []string
	warn := func(key, fault string) {
		if fault != "" {
			warnings = append(warnings, given.errorAt(key, fault).Error())
		}
	}
	names := func(key string, list []string, faultOf func(string) string) {
		for i, name := range list {
			warn(itemKey(key, i), faultOf(name))
		}
	}
	paths := func(key string, list []Path) {
		for i, path := range list {
			warn(itemKey(key, i), pathFault(field.Path(path)))
		}
	}
	for i, operator := range c.Operators {
		key := itemKey("operators", i)
		warn(key+".owner", ownerFault(operator.Owner, builtin))
		names(key+".users", operator.Users, operatorFault)
		names(key+".managers", operator.Managers, nameFault)
		paths(key+".directEdits", operator.DirectEdits)
	}
	for i, exemption := range c.Exemptions {
		key := itemKey("exemptions", i)
		names(key+".users", exemption.Users, userFault)
		names(key+".groups", exemption.Groups, groupFault)
		names(key+".owners", exemption.Owners, func(owner string) string { return ownerFault(owner, builtin) })
		paths(key+".fields", exemption.Fields)
	}
	names("overrides.users", c.Overrides.Users, userFault)
	names("overrides.groups", c.Overrides.Groups, groupFault)
	return warnings
}

// ownerFault finds a resource name in place of a Kind, as in prometheuses.monitoring.coreos.com.
func ownerFault(owner string, builtin []Profile) string {
	kind, _, _ := strings.Cut(owner, ".")
	for _, known := range builtin {
		plural, singular := meta.UnsafeGuessKindToResource(known.GroupKind().WithVersion(""))
		resourceNames := []string{plural.GroupResource().String(), singular.GroupResource().String()}
		if owner == known.Owner {
			return "" // Zalando's Kind is in lower case
		}
		if slices.Contains(resourceNames, strings.ToLower(owner)) {
			return fmt.Sprintf("%s is no Kind; write %s", kind, known.Owner)
		}
	}
	if unicode.IsLower(rune(kind[0])) {
		return kind + " looks like a plural or a resource name; " +
			"give the Kind, as the KIND column of kubectl api-resources spells it"
	}
	return ""
}

const accountForm = "system:serviceaccount:NAMESPACE:NAME"

var (
	// nearAccount matches serviceaccount:ops:db, system:serviceaccounts:ops:db and ops/db.
	nearAccount = regexp.MustCompile(
		`(?i)^([a-z]+[:/.])?service[-_ ]?ac+ounts?[:/]|^system:[^:]*:[^:]*:[^:]*$|^[-a-z0-9]+/[-.a-z0-9]+$`)
	// shortAccount matches ops:db, as messages print a ServiceAccount. A person may be oidc:lead, but an operator is not.
	shortAccount = regexp.MustCompile(`^[-a-z0-9]+:[-.a-z0-9]+$`)
)

func nameFault(name string) string {
	if strings.Contains(name, "*") {
		return fmt.Sprintf("%q is matched letter for letter; there are no wildcards", name)
	}
	if name == "" || name != strings.TrimSpace(name) || name != text.Line(name) {
		return fmt.Sprintf("%q is empty, or has a stray space or a hidden character", name)
	}
	return ""
}

func userFault(name string) string {
	_, _, isAccount := object.AccountOf(name)
	if nameFault(name) == "" && !isAccount && nearAccount.MatchString(name) {
		return fmt.Sprintf("%q is no well-formed ServiceAccount; write %s", name, accountForm)
	}
	return nameFault(name)
}

func operatorFault(name string) string {
	if shortAccount.MatchString(name) && !strings.HasPrefix(name, "system:") {
		return fmt.Sprintf("%q looks like a ServiceAccount without its prefix; write %s", name, accountForm)
	}
	return userFault(name)
}

func groupFault(name string) string {
	if nameFault(name) == "" && object.IsServiceAccount(name) {
		return fmt.Sprintf("%q is no group; list it under users, or write system:serviceaccounts:NAMESPACE", name)
	}
	return nameFault(name)
}

// pathFault finds a path that no kind of workload has, such as .spec.replica.
func pathFault(path field.Path) string {
	if slices.ContainsFunc(workloadKinds, func(kind WorkloadKind) bool { return pathFaultIn(kind, path) == "" }) {
		return ""
	}
	return pathFaultIn(statefulSet, path)
}

// pathFaultIn follows a path through the schema that Kubernetes publishes for a kind.
func pathFaultIn(kind WorkloadKind, path field.Path) string {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(string(kind)))
	published, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(empty)
	if err != nil {
		return "could not be checked: " + err.Error()
	}
	ref := published.TypeRef()
	for i, element := range path {
		atom, _ := published.Schema().Resolve(ref)
		var fault string
		if ref, fault = step(atom, element); fault != "" {
			return fmt.Sprintf("no %s has this path: %s %s", kind, cmp.Or(path[:i].String(), "the top"), fault)
		}
	}
	return ""
}

// step returns the type that a path element leads to, or why it leads nowhere.
func step(from schema.Atom, element fieldpath.PathElement) (to schema.TypeRef, fault string) {
	switch {
	case from.Scalar != nil:
		return to, "has no parts"
	case from.List != nil && from.List.ElementRelationship != schema.Associative,
		from.Map != nil && from.Map.ElementRelationship == schema.Atomic:
		return to, "changes only as a whole"
	case from.List != nil && !addressesItem(element, from.List):
		return to, "is a list whose items go by " + cmp.Or(strings.Join(from.Keys, " and "), "value")
	case strings.Contains(element.String(), "*") && from.List != nil:
		return to, "takes no wildcard"
	case from.List != nil:
		return from.List.ElementType, ""
	case element.FieldName == nil:
		return to, "is no list"
	case len(from.Fields) == 0: // any key will do, as in labels
		return from.Map.ElementType, ""
	}
	if member, found := from.FindField(*element.FieldName); found {
		return member.Type, ""
	}
	return to, "has no field " + *element.FieldName
}

// addressesItem is true of [name="db"] in a list that is keyed by name.
func addressesItem(element fieldpath.PathElement, list *schema.List) bool {
	var keys []string
	if element.Key != nil {
		for _, key := range *element.Key {
			keys = append(keys, key.Name)
		}
	}
	return element.FieldName == nil && slices.Equal(keys, slices.Sorted(slices.Values(list.Keys)))
}
