package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/stsguard/stsguard/internal/cli/history"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/workload"
)

type historyFlags struct {
	history.Query
	kube                  kubeFlags
	allNamespaces, asJSON bool
}

func newHistory() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history [KIND/NAME]",
		Short:   "List who changed which fields of an owner, and how long each change took to reach the pods",
		Example: "  stsguard history nebulacluster/nebula -n production\n  stsguard history -A --since 12h",
		Args:    cobra.MaximumNArgs(1),
	}
	f := &historyFlags{kube: addKubeFlags(cmd)}
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Look in all namespaces")
	cmd.Flags().DurationVar(&f.Since, "since", 0, "Only the changes of this span, such as 12h")
	addJSONFlag(cmd, &f.asJSON)
	cmd.RunE = f.run
	return cmd
}

func (f *historyFlags) run(cmd *cobra.Command, args []string) error {
	if f.Since < 0 {
		return errors.New("--since: must not be negative")
	}
	limitMemory(cmd.Context(), 0)
	connected, err := f.kube.connect()
	if err != nil {
		return err
	}
	if !f.allNamespaces {
		f.Namespace = connected.namespace
	}
	if len(args) > 0 {
		if f.Owner, err = cluster.Resolve(connected.Mapper, args[0]); err != nil {
			return err
		}
		if workload.KindOf(f.Owner) != nil {
			return errors.New("give an owner as KIND/NAME; stsguard explain names a workload's owner")
		}
	}
	settings, err := connected.readSettings(cmd.Context(), "")
	if err != nil {
		return err
	}
	result, err := history.Read(cmd.Context(), connected.Connection, settings, f.Query)
	switch {
	case err != nil:
		return err
	case f.asJSON:
		return result.WriteJSON(cmd.OutOrStdout())
	case len(result.Items) == 0:
		cmd.PrintErrln("No changes found.")
		return nil
	}
	return result.WriteTable(cmd.OutOrStdout(), f.allNamespaces)
}
