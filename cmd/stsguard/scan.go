package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/kube/text"
)

func newScan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "List StatefulSets and operators' other workloads, with their hand edits and rollouts; changes nothing",
		Args:  cobra.NoArgs,
	}
	flags := addSurveyFlags(cmd)
	noHeaders := cmd.Flags().Bool("no-headers", false, "Leave out the table's first line")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		limitMemory(cmd.Context(), 0)
		result, namespace, err := flags.scan(cmd)
		if err != nil {
			return err
		}
		result.Time = time.Now().UTC().Truncate(time.Second)
		if err := flags.printer(cmd, result).Table(result, flags.allNamespaces, !*noHeaders); err != nil {
			return err
		}
		if len(result.Items) == 0 && namespace != "" {
			cmd.PrintErrf("No StatefulSets found in namespace %s.\n", text.Line(namespace))
		} else if len(result.Items) == 0 {
			cmd.PrintErrln("No StatefulSets found.")
		}
		return flags.finish(cmd, result)
	}
	return cmd
}

func (f *surveyFlags) scan(cmd *cobra.Command) (result explain.Result, namespace string, err error) {
	if f.files.paths != nil {
		file, err := f.openFile(cmd)
		if err != nil {
			return result, "", err
		}
		result, err = file.Scan(cmd.Context(), f.query(*f.kube.Namespace))
		return result, *f.kube.Namespace, err
	}
	survey, query, err := f.start(cmd, "")
	if err != nil {
		return result, "", err
	}
	result, err = survey.Scan(cmd.Context())
	result.Context = f.kube.contextName()
	return result, query.Namespace, err
}
