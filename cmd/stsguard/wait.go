package main

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/metadata"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cli/wait"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/workload"
)

const settleUsage = "How long things must be quiet before an operator counts as finished"

type waitFlags struct {
	wait.Options
	kube                 kubeFlags
	selector, configPath string
	files                files
	strict               bool
	revision             chain.WantedRevision
}

func newWait() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait (NAME... | KIND/NAME... | -l SELECTOR | -f FILE)",
		Short: "Wait until a change has reached every pod, from the owner down",
		Long: "Wait until a change has reached every pod: owners have been applied, and their workloads have rolled out.\n" +
			"Exits 0 when they are done, 1 when they are not with what they wait on, and 2 on an error.",
		Example: "  stsguard wait db -n production --timeout 20m\n" +
			"  stsguard wait nebulacluster/nebula\n" +
			"  stsguard wait kustomization/apps -n flux-system --revision $(git rev-parse HEAD)\n" +
			"  helm get manifest RELEASE | stsguard wait -f -",
		DisableFlagsInUseLine: true,
	}
	f, flags := &waitFlags{kube: addKubeFlags(cmd)}, cmd.Flags()
	flags.VarP((*selector)(&f.selector), "selector", "l", "Label selector")
	f.files.addFlags(cmd, "Wait for the objects in YAML or JSON")
	flags.StringVar(&f.configPath, "config", "", "Config file with your own profiles, in place of the installed one")
	flags.DurationVar(&f.Timeout, "timeout", 10*time.Minute, "How long to wait; 0 looks once")
	flags.DurationVar(&f.Settle, "settle", chain.DefaultSettle, settleUsage)
	flags.Var(&f.revision, "revision", "The commit, its prefix, or the chart version that a release must be at")
	flags.BoolVar(&f.AcceptsCanary, "allow-partition", false, "Accept a partition that lets the change reach some pods")
	flags.BoolVar(&f.strict, "strict", true, "Fail on an owner that is Unconfirmed; --strict=false accepts one")
	flags.BoolVar(&f.IgnoresHealth, "ignore-owner-conditions", false, "Leave out an owner's own conditions and phase")
	addJSONFlag(cmd, &f.JSON)
	cmd.ValidArgsFunction = f.kube.completeNames(workload.StatefulSet.GroupVersionResource, true)
	cmd.RunE = f.run
	return cmd
}

func (f *waitFlags) run(cmd *cobra.Command, args []string) error {
	ways := []string{strings.Join(args, " "), f.selector, strings.Join(f.files.paths, " ")}
	given := slices.DeleteFunc(ways, func(value string) bool { return value == "" })
	if len(given) != 1 || f.Timeout < 0 || f.Settle < 0 {
		return errors.New("give one of StatefulSets' names, -l SELECTOR and -f FILE, and no negative --timeout or --settle")
	}
	connected, err := f.kube.connect()
	if err != nil {
		return err
	}
	waiter := wait.Waiter{
		Options: f.Options, Metadata: metadata.NewForConfigOrDie(connected.config),
		ClusterFlags: f.kube.selecting(), Out: cmd.OutOrStdout(), Warn: func(note string) { warn(cmd, note) },
	}
	if f.selector != "" {
		waiter.Selected = &cluster.Query{Kind: workload.StatefulSet, Namespace: connected.namespace, Selector: f.selector}
	}
	waiter.Targets, waiter.Skipped, err = f.targets(cmd, args, connected)
	if err == nil && f.revision != "" {
		err = wait.RequireRevision(waiter.Targets, f.revision)
	}
	if err != nil {
		return err
	}
	waiter.Options.Settings, err = connected.readSettings(cmd.Context(), f.configPath)
	if err != nil {
		return err
	}
	waiter.Connection = connected.Connection
	waiter.Options.AcceptsUnconfirmed = !f.strict
	done, err := waiter.Run(cmd.Context())
	if err == nil && !done {
		return errFound
	}
	return err
}

func (f *waitFlags) targets(
	cmd *cobra.Command, args []string, connected connection,
) (targets []chain.Target, skipped []string, err error) {
	if f.files.paths == nil {
		for i, arg := range args {
			args[i], err = cluster.ReadTarget(cmd.Context(), connected.Client, connected.namespace, arg)
			if err != nil {
				return nil, nil, err
			}
		}
		targets, err = wait.Named(connected.Mapper, connected.namespace, args)
		return targets, nil, err
	}
	contents, source, err := f.files.readManifest(cmd)
	if err != nil {
		return nil, nil, err
	}
	targets, skipped, err = wait.Declared(connected.Mapper, connected.namespace, contents)
	// A release may hold only ConfigMaps. Text with no object in it is most likely an error message.
	if err == nil && targets == nil && contents.OtherKinds == nil {
		err = badFile(source, errors.New("holds no object that can be waited for"))
	}
	return targets, skipped, err
}
