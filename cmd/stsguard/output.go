package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// jsonFlag is the --output of a command whose only other format is its text.
type jsonFlag bool

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().VarP((*jsonFlag)(asJSON), "output", "o", "Output format: json")
	completeOutput(cmd, "json")
}

func (f *jsonFlag) Set(value string) error {
	if value != "json" && value != "" {
		return fmt.Errorf("%q is not json", value)
	}
	*f = value == "json"
	return nil
}

func (*jsonFlag) String() string { return "" }
func (*jsonFlag) Type() string   { return "format" }

func completeOutput(cmd *cobra.Command, formats ...string) {
	completeFlag(cmd, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}
