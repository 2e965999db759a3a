package harness

import (
	"errors"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is an owner kind that takes any spec.
type Kind struct {
	schema.GroupKind
	NoStatus, ClusterScoped bool
}

// KindOf parses Kind.group.
func KindOf(owner string) Kind { return Kind{GroupKind: schema.ParseGroupKind(owner)} }

// Resource returns the kind's resource, at v1.
func (k Kind) Resource() schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(k.WithVersion("v1"))
	if irregular, found := map[string]string{"Redis": "redis", "EMQX": "emqxes", "MongoDBCommunity": "mongodbcommunity", "Elasticsearch": "elasticsearches"}[k.Kind]; found {
		resource.Resource = irregular
	}
	return resource
}

// AddKinds installs CRDs and waits until they are served.
func (c *Cluster) AddKinds(kinds ...Kind) error {
	for _, kind := range kinds {
		version := apiextensionsv1.CustomResourceDefinitionVersion{
			Name: "v1", Served: true, Storage: true,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
		}
		if !kind.NoStatus {
			version.Subresources = &apiextensionsv1.CustomResourceSubresources{
				Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
				Scale:  &apiextensionsv1.CustomResourceSubresourceScale{SpecReplicasPath: ".spec.replicas", StatusReplicasPath: ".status.replicas"},
			}
		}
		scope := apiextensionsv1.NamespaceScoped
		if kind.ClusterScoped {
			scope = apiextensionsv1.ClusterScoped
		}
		crd, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&apiextensionsv1.CustomResourceDefinition{
			TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
			ObjectMeta: metav1.ObjectMeta{Name: kind.Resource().GroupResource().String()},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: kind.Group, Scope: scope, Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
				Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Singular: strings.ToLower(kind.Kind), Plural: kind.Resource().Resource},
			},
		})
		if err == nil {
			definitions := c.Admin.Dynamic.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
			_, err = definitions.Create(c.ctx, &unstructured.Unstructured{Object: crd}, metav1.CreateOptions{})
		}
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("installing %s: %w", kind, err)
		}
	}
	return Eventually(func() (err error) {
		for _, kind := range kinds {
			_, listErr := c.Admin.Dynamic.Resource(kind.Resource()).List(c.ctx, metav1.ListOptions{Limit: 1})
			_, discoveryErr := c.Admin.Discovery().ServerResourcesForGroupVersion(kind.Resource().GroupVersion().String())
			err = errors.Join(err, listErr, discoveryErr)
		}
		return err
	})
}

// CreateOwner creates a custom resource, and returns the controller reference to it.
func (c *Cluster) CreateOwner(kind Kind, namespace, name string, spec map[string]any) (metav1.OwnerReference, error) {
	owner := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	owner.SetGroupVersionKind(kind.WithVersion("v1"))
	owner.SetName(name)
	owner, err := c.Admin.Dynamic.Resource(kind.Resource()).Namespace(namespace).Create(c.ctx, owner, metav1.CreateOptions{})
	if err != nil {
		return metav1.OwnerReference{}, err
	}
	return *metav1.NewControllerRef(owner, owner.GroupVersionKind()), nil
}
