package installation

import (
	"cmp"
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// Account is the ServiceAccount that the guard runs as.
type Account struct {
	client          kubernetes.Interface
	namespace, name string
}

// Account reads the guard's ServiceAccount from its Deployment.
func (i *Installation) Account(ctx context.Context, client kubernetes.Interface) (Account, error) {
	service := i.Service()
	deployment, err := client.AppsV1().Deployments(service.Namespace).Get(ctx, service.Name, metav1.GetOptions{})
	if err != nil {
		return Account{}, err
	}
	return Account{client, service.Namespace, cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, "default")}, nil
}

// May asks the API server whether the guard has a right. Such a review stores nothing.
func (a Account) May(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	user := "system:serviceaccount:" + a.namespace + ":" + a.name
	question := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: &right, User: user, Groups: object.GroupsOfServiceAccount(user),
	}}
	review, err := a.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}
