package certs

import (
	"bytes"
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

// registration is the part of a webhook configuration, of either kind, that the guard may write.
// It is sent as a patch: an update would drop the fields of a newer API server, which the chart's policy refuses.
type registration struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Webhooks []struct {
		Name         string `json:"name"`
		ClientConfig struct {
			CABundle []byte `json:"caBundle"`
		} `json:"clientConfig"`
	} `json:"webhooks"`

	resource string
}

func (r registration) trusts(bundle []byte) bool {
	for _, webhook := range r.Webhooks {
		if !bytes.Equal(webhook.ClientConfig.CABundle, bundle) {
			return false
		}
	}
	return true
}

func (s *SelfManaged) publish(ctx context.Context, registered registration, bundle []byte) error {
	if registered.trusts(bundle) {
		return nil
	}
	for i := range registered.Webhooks {
		registered.Webhooks[i].ClientConfig.CABundle = bundle
	}
	patch, err := json.Marshal(registered)
	if err != nil {
		return err
	}
	api := s.Client.AdmissionregistrationV1().RESTClient()
	request := api.Patch(types.StrategicMergePatchType).Resource(registered.resource).Name(s.Configuration)
	return request.Body(patch).Do(ctx).Error()
}

// registrations skips a missing configuration: deleting it is how the guard is switched off.
func (s *SelfManaged) registrations(ctx context.Context) ([]registration, error) {
	var found []registration
	api := s.Client.AdmissionregistrationV1().RESTClient()
	for _, resource := range []string{"validatingwebhookconfigurations", "mutatingwebhookconfigurations"} {
		result := api.Get().Resource(resource).Name(s.Configuration).SetHeader("Accept", "application/json").Do(ctx)
		if err := result.Error(); apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		raw, _ := result.Raw() // its error is the one above
		registered := registration{resource: resource}
		if err := json.Unmarshal(raw, &registered); err != nil {
			return nil, err
		}
		found = append(found, registered)
	}
	return found, nil
}
