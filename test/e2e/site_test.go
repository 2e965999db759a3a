package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

const operatorUser = "system:serviceaccount:operators:" + operator.Name

// site is a cluster with the example operator and, once installed, the guard.
type site struct {
	*harness.Cluster
	gates    string
	operator *harness.Client
	addon    *harness.Addon
	replica  *harness.Replica
}

func (s *site) start(kinds ...harness.Kind) (err error) {
	kinds = append(kinds, harness.DB(), harness.KindOf(unknownKind))
	s.Cluster, err = harness.StartWithGates(binary, s.gates, kinds...)
	if err != nil {
		return err
	}
	s.operator, err = s.StartOperator()
	if err != nil {
		return err
	}
	var rules []rbacv1.PolicyRule
	for _, kind := range kinds {
		resource := kind.Resource().Resource
		rules = append(rules, harness.Rule(kind.Group, resource+","+resource+"/status", "update"))
	}
	return s.Grant(operatorUser, rules...)
}

// spareSites are clusters that earlier tests have left whole, with no guard and no set.
var spareSites = make(chan *site, 8)

func stopSpareSites() {
	close(spareSites)
	for spare := range spareSites {
		spare.Stop()
	}
}

// ownSite lends a parallel test a cluster with no guard yet.
func ownSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	own := &site{}
	select {
	case own = <-spareSites:
	default:
		require.NoError(t, own.start())
	}
	t.Cleanup(func() {
		own.requireNoRace(t)
		if t.Failed() || !assert.NoError(t, own.Reset(binary)) {
			own.Stop()
			return
		}
		select {
		case spareSites <- &site{Cluster: own.Cluster, operator: own.operator}:
		default:
			own.Stop()
		}
	})
	return own
}

// siteToBreak starts a cluster for a parallel test that leaves it unfit for others.
func siteToBreak(t *testing.T, gates string) *site {
	t.Helper()
	t.Parallel()
	own := &site{gates: gates}
	require.NoError(t, own.start())
	t.Cleanup(func() {
		own.requireNoRace(t)
		own.Stop()
	})
	return own
}

func (s *site) requireNoRace(t *testing.T) {
	t.Helper()
	assert.NotContains(t, s.Admin.Shell(`cat ~/pod-*/log`).Stdout, "DATA RACE")
}

func (s *site) guard(t *testing.T, values string) {
	t.Helper()
	var err error
	s.addon, s.replica, err = s.Guard(values)
	require.NoError(t, err)
}
