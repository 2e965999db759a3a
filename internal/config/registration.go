package config

import (
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/finding"
)

// JudgesOverridesOn reports whether the API server tells the guard of the overrides on an owner's
// resource. Only then can they count, as anyone could otherwise set one unseen.
func JudgesOverridesOn(registered *admissionregistrationv1.ValidatingWebhookConfiguration, owner schema.GroupResource) bool {
	for _, entry := range registered.Webhooks {
		if entry.Name == finding.OverridesWebhook {
			return slices.ContainsFunc(entry.Rules, func(rule admissionregistrationv1.RuleWithOperations) bool {
				return slices.Contains(rule.APIGroups, owner.Group) && slices.Contains(rule.Resources, owner.Resource)
			})
		}
	}
	return false
}
