package finding

import (
	"strings"

	"github.com/stsguard/stsguard/internal/kube/text"
)

// Step is something to do next.
type Step struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands,omitempty"`
}

// With returns the step with its commands.
func (s Step) With(commands ...string) Step {
	s.Commands = commands
	return s
}

// AddFlags gives each command the flags, such as those that select the cluster which the step is about.
func (s *Step) AddFlags(flags []string) {
	commands := make([]string, len(s.Commands))
	for i, command := range s.Commands {
		commands[i] = command
		// argocd talks to its own server, and its --server is that one.
		if !strings.HasPrefix(command, "argocd ") {
			commands[i] = text.WithFlags(command, flags)
		}
	}
	s.Commands = commands
}
