package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/ownership"
)

// checkOwners lists the kinds that own workloads here, and that the guard may not read.
func (d *Doctor) checkOwners(ctx context.Context, installed parts, catalog *config.Catalog) {
	d.subject = "owners"
	unreadable, err := d.unreadableOwners(ctx, installed, catalog)
	if err != nil {
		d.skip("owner kinds", err)
		return
	}
	if unreadable == nil {
		d.pass("the guard may read every kind that owns a guarded workload here")
		return
	}
	kinds := text.Fold(unreadable, 400, schema.GroupResource.String)
	const loss = "so it sees no pause or override there, and gives less advice and no warnings"
	d.warn("the guard may not read "+kinds+", "+loss,
		"run helm upgrade, which looks such kinds up, or add these to the chart's values, "+
			"beside any that you have there: "+extraOwners(unreadable))
}

func (d *Doctor) unreadableOwners(ctx context.Context, installed parts,
	catalog *config.Catalog) ([]schema.GroupResource, error) {
	account, err := installed.Account(ctx, d.Client)
	if err != nil {
		return nil, err
	}
	resources, err := d.ownerResources(ctx, catalog)
	if err != nil {
		return nil, err
	}
	var unreadable []schema.GroupResource
	for _, resource := range resources {
		watch := authorizationv1.ResourceAttributes{Verb: "watch", Group: resource.Group, Resource: resource.Resource}
		may, err := account.May(ctx, watch)
		if err != nil {
			return nil, err
		}
		if !may {
			unreadable = append(unreadable, resource)
		}
	}
	return unreadable, nil
}

func (d *Doctor) ownerResources(ctx context.Context, catalog *config.Catalog) ([]schema.GroupResource, error) {
	connection := d.Connection
	connection.Catalog = catalog
	reader := cluster.NewReader(connection, "")
	ownerResourceOf := func(workload *object.Object) *schema.GroupResource {
		of := ownership.OwnerOf(workload, catalog)
		if of == nil || !of.Ref.IsCustom() || !catalog.Guards(workload.Ref.Kind, of) {
			return nil
		}
		if resource, served := reader.ResourceOf(of.Ref); served {
			return &resource
		}
		return nil
	}
	resources, _, err := cluster.MapSelected(ctx, reader, cluster.Query{}, ownerResourceOf)
	distinct := map[schema.GroupResource]bool{}
	for _, resource := range resources {
		distinct[*resource] = true
	}
	byGroup := func(a, b schema.GroupResource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	}
	return slices.SortedFunc(maps.Keys(distinct), byGroup), err
}

// extraOwners returns the chart's value on one line.
func extraOwners(resources []schema.GroupResource) string {
	byGroup := map[string][]string{}
	for _, resource := range resources {
		byGroup[resource.Group] = append(byGroup[resource.Group], resource.Resource)
	}
	var groups []string
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		groups = append(groups, fmt.Sprintf("{group: %s, resources: [%s]}", group, strings.Join(byGroup[group], ", ")))
	}
	return "rbac: {extraOwners: [" + strings.Join(groups, ", ") + "]}"
}
