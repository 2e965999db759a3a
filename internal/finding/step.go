package finding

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
