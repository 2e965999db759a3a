package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/stsguard/stsguard/certs"
	"github.com/stsguard/stsguard/internal/cli/doctor"
)

const doctorTimeout = time.Minute

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Prove by dry run that the API server calls the guard, or say why it does not",
		Args:  cobra.NoArgs,
	}
	kube := addKubeFlags(cmd)
	var asJSON bool
	addJSONFlag(cmd, &asJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		printChecks := doctor.Print
		if asJSON {
			printChecks = doctor.PrintJSON
		}
		cluster, err := kube.connect()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), doctorTimeout)
		defer cancel()
		examiner := doctor.Doctor{Connection: cluster.Connection, Namespace: cluster.namespace}
		examiner.ClusterFlags = kube.selecting()
		examiner.ReadIssuance = func(ctx context.Context, name types.NamespacedName) (doctor.Issuance, error) {
			issuance, err := certs.ReadIssuance(ctx, dynamic.NewForConfigOrDie(cluster.config), name)
			return doctor.Issuance(issuance), err
		}
		checks, err := examiner.Examine(ctx)
		if err != nil {
			return err
		}
		if err := printChecks(cmd.OutOrStdout(), checks); err != nil {
			return err
		}
		if !doctor.Healthy(checks) {
			return errFound
		}
		return nil
	}
	return cmd
}
