package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// jsonFlag is the --output of a command whose only other format is its text.
type jsonFlag bool

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().VarP((*jsonFlag)(asJSON), "output", "o", "Output format: json")
	completeFlag(cmd, "output", cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveNoFileComp))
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
