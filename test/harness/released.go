package harness

import (
	"fmt"
	"os/exec"
)

// The releases that every later one must stay compatible with.
const (
	FirstRelease  = "85e4061e4ba7227cfa495a56b1a691c170424c85"
	SecondRelease = "0b19bbf02a23986341c8ce00b9b5eb9bcabfcd0e"
)

// CheckOut writes a release's tree into dir.
func CheckOut(release, dir string) error {
	cmd := exec.Command("bash", "-o", "pipefail", "-c", `git archive "$0" | tar -x -C "$1"`, release, dir)
	cmd.Dir = Root()
	if err := Run(cmd).Err(); err != nil {
		return fmt.Errorf("the released commit is needed; a shallow clone lacks it: %w", err)
	}
	return nil
}
