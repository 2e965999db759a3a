package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/workload"
)

func newExplain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain (NAME | KIND/NAME | -l SELECTOR | -A | -f FILE [NAME])",
		Short: "Say why a change to a StatefulSet did not take effect",
		Example: "  stsguard explain db -n production\n" +
			"  stsguard explain nebulacluster/nebula\n" +
			"  stsguard explain pod/db-0\n" +
			"  kubectl get statefulset db -o yaml --show-managed-fields | stsguard explain -f -",
		Args:                  cobra.MaximumNArgs(2),
		DisableFlagsInUseLine: true,
	}
	flags := addSurveyFlags(cmd)
	cmd.ValidArgsFunction = flags.kube.completeNames(workload.StatefulSet.GroupVersionResource, true)
	cmd.RunE = flags.explain
	return cmd
}

func (f *surveyFlags) explain(cmd *cobra.Command, args []string) error {
	limitMemory(cmd.Context(), 0)
	name := strings.Join(args, "/") // kubectl takes KIND NAME as well
	var result explain.Result
	var err error
	switch {
	case f.files.paths != nil:
		result, err = f.explainFile(cmd, name)
	case name != "" && f.selector != "", name == "" && f.selector == "" && !f.allNamespaces:
		return errors.New("give one of a StatefulSet's name, -l SELECTOR and -f FILE, or -A for all workloads")
	default:
		result, err = f.explainLive(cmd, name)
	}
	if err != nil {
		return err
	}
	if len(result.Items) == 0 && !result.MissedSets {
		return errors.New(strings.Join(append([]string{"no workload matches"}, result.Unread...), "; "))
	}
	if err := f.printer(cmd, result).Explain(result); err != nil {
		return err
	}
	return f.finish(cmd, result)
}

func (f *surveyFlags) explainFile(cmd *cobra.Command, name string) (explain.Result, error) {
	file, err := f.openFile(cmd)
	if err != nil {
		return explain.Result{}, err
	}
	return file.Explain(cmd.Context(), f.query(*f.kube.Namespace), name)
}

func (f *surveyFlags) explainLive(cmd *cobra.Command, name string) (explain.Result, error) {
	survey, _, err := f.start(cmd, name)
	if err != nil {
		return explain.Result{}, err
	}
	survey.IsForOverview = f.format == explain.Text || f.format == explain.Name
	return survey.Explain(cmd.Context())
}
