// Command stsguard guards operator-owned StatefulSets against hand edits.
// Installed as kubectl-stsguard, it is a kubectl plugin too.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stsguard/stsguard/internal/kube/text"
)

// errFound ends a command that ran well and found a problem: exit code 1.
// Every other error is exit code 2.
var errFound = errors.New("found a problem")

func main() {
	err := newRoot(filepath.Base(os.Args[0]), os.Args[1:]).Execute()
	switch {
	case errors.Is(err, errFound):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, "error:", text.Line(strings.Join(strings.Fields(text.Mask(err.Error())), " ")))
		os.Exit(2)
	}
}

func newRoot(program string, args []string) *cobra.Command {
	// Set no templates: that links text/template, which keeps the linker from dropping 28 MB of unused methods.
	root := &cobra.Command{
		Use:           "stsguard",
		Short:         "Guard operator-owned StatefulSets against hand edits",
		Version:       fmt.Sprintf("%s %s/%s", version(), runtime.GOOS, runtime.GOARCH),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if strings.HasPrefix(program, "kubectl") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl stsguard"}
	}
	if strings.HasPrefix(program, "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	root.SetFlagErrorFunc(plainFlagError)
	root.AddCommand(newServe(), newExplain(), newScan(), newWait(), newHistory(), newReport(), newDoctor(), newConfig())
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "stsguard", root.Version)
			return err
		},
	})
	return root
}
