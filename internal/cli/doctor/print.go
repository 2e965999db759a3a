package doctor

import (
	"fmt"
	"io"
	"strings"

	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// Print writes one line for each check, and one for its fix.
func Print(out io.Writer, checks []Check) error {
	var lines strings.Builder
	for _, check := range checks {
		status := string(check.Status)
		if check.Status == Failed {
			status = strings.ToUpper(status)
		}
		fmt.Fprintf(&lines, "%-5s %s\n", status, text.Line(check.Text))
		if check.Fix != "" {
			fmt.Fprintf(&lines, "      fix: %s\n", text.Line(check.Fix))
		}
	}
	_, err := io.WriteString(out, lines.String())
	return err
}

// PrintJSON writes the checks as one document.
func PrintJSON(out io.Writer, checks []Check) error {
	return terminal.WriteJSON(out, struct {
		Healthy bool    `json:"healthy"`
		Checks  []Check `json:"checks"`
	}{Healthy(checks), checks})
}
