package harness

import (
	"fmt"
	"os/exec"
)

// LastRelease is the commit from which make test-node upgrades.
const LastRelease = "f9f663cfe40a5df952c9e81a9641f1039679cb1b"

// CheckOut writes a release's tree into dir.
func CheckOut(release, dir string) error {
	cmd := exec.Command("bash", "-o", "pipefail", "-c", `git archive "$0" | tar -x -C "$1"`, release, dir)
	cmd.Dir = Root()
	if err := Run(cmd).Err(); err != nil {
		return fmt.Errorf("the released commit is needed; a shallow clone lacks it: %w", err)
	}
	return nil
}
