package explain

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// Format is the value of --output.
type Format string

// The formats.
const (
	Text Format = ""
	Wide Format = "wide"
	JSON Format = "json"
	YAML Format = "yaml"
	Name Format = "name"
)

// Set implements pflag.Value.
func (f *Format) Set(value string) error {
	switch format := Format(value); format {
	case Wide, JSON, YAML, Name:
		*f = format
		return nil
	}
	return fmt.Errorf("%q is not one of json, yaml, wide, name", value)
}

func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "format" }

// Printer writes reports.
type Printer struct {
	out    io.Writer
	format Format
	terminal.Palette
}

// NewPrinter returns a printer of one format.
func NewPrinter(out io.Writer, format Format) *Printer {
	return &Printer{out: out, format: format, Palette: terminal.PaletteFor(out)}
}

// Result is the document that -o json and -o yaml print.
type Result struct {
	Items []*advice.Report `json:"items"`
	// Unread says what could not be read, and why.
	Unread []string `json:"unread,omitempty"`
	// Time and Context say when and where scan read the workloads.
	Time    time.Time `json:"time,omitzero"`
	Context string    `json:"context,omitempty"`
	// MissedSets is true when the StatefulSets themselves were among it.
	MissedSets bool `json:"-"`
	// NotInstalled is true for a cluster that has no guard.
	NotInstalled bool `json:"-"`
}

func (p *Printer) structured() bool { return p.format != Text && p.format != Wide }

func (p *Printer) encode(result Result) error {
	switch p.format {
	case Name:
		var names strings.Builder
		for _, report := range result.Items {
			ref := report.Ref()
			names.WriteString(text.Line(strings.ToLower(ref.GroupKind().String())+"/"+ref.Name) + "\n")
		}
		_, err := io.WriteString(p.out, names.String())
		return err
	case JSON:
		return jsonDocument.write(p.out, result)
	}
	return yamlDocument.write(p.out, result)
}
