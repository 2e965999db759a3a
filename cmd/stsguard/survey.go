package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// listedNotes keeps thousands of forbidden namespaces from burying the result.
const listedNotes = 20

// surveyFlags are the flags that explain and scan share.
type surveyFlags struct {
	kube             kubeFlags
	configPath       string
	files            files
	selector         string
	allNamespaces    bool
	exitCode, strict bool
	format           explain.Format
}

func addSurveyFlags(cmd *cobra.Command) *surveyFlags {
	f := &surveyFlags{kube: addKubeFlags(cmd)}
	cmd.Flags().StringVar(&f.configPath, "config", "", "Config file to judge by, in place of the installed one")
	cmd.Flags().VarP((*selector)(&f.selector), "selector", "l", "Label selector")
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Look in all namespaces")
	cmd.Flags().BoolVar(&f.exitCode, "exit-code", false, "Exit 1 for a hand edit, a fully held rollout or a restart loop")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "Also exit 1 for a rollout or an owner that is not done")
	f.files.addFlags(cmd, "Read YAML or JSON in place of a cluster")
	cmd.Flags().VarP(&f.format, "output", "o", "Output format: json, yaml, wide or name")
	completeOutput(cmd, "json", "yaml", "wide", "name")
	return f
}

func (f *surveyFlags) query(namespace string) cluster.Query {
	if f.allNamespaces {
		namespace = ""
	}
	return cluster.Query{Namespace: namespace, Selector: f.selector}
}

func (f *surveyFlags) start(cmd *cobra.Command, name string) (*explain.Survey, cluster.Query, error) {
	connected, err := f.kube.connect()
	if err != nil {
		return nil, cluster.Query{}, err
	}
	name, err = cluster.ReadTarget(cmd.Context(), connected.Client, connected.namespace, name)
	if err != nil {
		return nil, cluster.Query{}, err
	}
	query, err := cluster.Target(connected.Mapper, f.query(connected.namespace), name)
	if err != nil {
		return nil, query, err
	}
	survey, err := explain.Start(cmd.Context(), connected.Connection, query, f.configPath)
	return survey, query, err
}

// printer gives the result's commands the flags that this one was given.
func (f *surveyFlags) printer(cmd *cobra.Command, result explain.Result) *explain.Printer {
	flags := f.kube.selecting()
	for _, report := range result.Items {
		report.AddFlags(flags)
	}
	return explain.NewPrinter(cmd.OutOrStdout(), f.format)
}

func warn(cmd *cobra.Command, note string) { cmd.PrintErrln("warning:", text.Line(note)) }

// finish reports what was not read, and picks the exit code.
func (f *surveyFlags) finish(cmd *cobra.Command, result explain.Result) error {
	if result.NotInstalled {
		warn(cmd, "stsguard is not installed in this cluster, so nothing is guarded and this is a preview")
	}
	for _, note := range result.Unread[:min(len(result.Unread), listedNotes)] {
		warn(cmd, note)
	}
	if more := len(result.Unread) - listedNotes; more > 0 {
		warn(cmd, fmt.Sprintf("and %d more that could not be read; -o json lists all under unread", more))
	}
	switch {
	case result.MissedSets && (f.exitCode || f.strict || len(result.Items) == 0):
		return errors.New("some StatefulSets could not be read")
	case f.exitCode && slices.ContainsFunc(result.Items, (*advice.Report).NeedsAttention):
		return errFound
	case f.strict && slices.ContainsFunc(result.Items, func(report *advice.Report) bool { return !report.IsClean() }):
		return errFound
	}
	return nil
}

func (f *surveyFlags) openFile(cmd *cobra.Command) (*explain.File, error) {
	settings, err := config.Load(f.configPath)
	if err != nil {
		return nil, err
	}
	contents, source, err := f.files.readManifest(cmd)
	if errors.Is(err, errEmptyPipe) {
		return nil, fmt.Errorf("%w; %s", err, howToSave)
	} else if err != nil {
		return nil, err
	}
	if len(contents.Workloads) == 0 && len(contents.CustomResources) == 0 {
		return nil, badFile(source, errors.New("holds no StatefulSet, Deployment, DaemonSet or custom resource"))
	}
	return explain.OpenFile(contents, settings.Settings), nil
}
