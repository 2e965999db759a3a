package doctor

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// checkUsers finds the names in the config that are no ServiceAccount of this cluster.
func (d *Doctor) checkUsers(ctx context.Context, settings config.Settings) {
	d.subject = "users"
	const fix = "correct the name in the chart's values; stsguard report shows who writes"
	for _, operator := range settings.Catalog.Profiles() {
		for _, user := range d.absentAccounts(ctx, operator.Users) {
			cause := fmt.Sprintf("no such ServiceAccount: %s, which is listed as the operator of %s", user, operator.Owner)
			// One config may serve clusters that run different operators.
			if _, err := d.Mapper.RESTMapping(operator.GroupKind()); meta.IsNoMatchError(err) {
				d.warn(cause+", a kind that this cluster does not have", fix)
			} else {
				d.fail(cause, fix)
			}
		}
	}
	others := slices.Clone(settings.Overrides.Users)
	for _, exemption := range settings.Exemptions {
		others = append(others, exemption.Users...)
	}
	for _, user := range d.absentAccounts(ctx, others) {
		d.warn(fmt.Sprintf("no such ServiceAccount: %s, which has an exemption or may set overrides", user), fix)
	}
}

func (d *Doctor) absentAccounts(ctx context.Context, users []string) []string {
	var absent []string
	for _, user := range users {
		if !object.IsServiceAccount(user) {
			continue
		}
		namespace, name, isWellFormed := object.AccountOf(user)
		if !isWellFormed {
			absent = append(absent, user)
			continue
		}
		switch _, err := d.Client.CoreV1().ServiceAccounts(namespace).Get(ctx, name, metav1.GetOptions{}); {
		case apierrors.IsNotFound(err):
			absent = append(absent, user)
		case err != nil:
			d.skip(user, err)
		}
	}
	return absent
}
