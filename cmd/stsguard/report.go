package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/stsguard/stsguard/internal/cli/report"
	"github.com/stsguard/stsguard/internal/config"
)

type reportFlags struct {
	kube       kubeFlags
	files      files
	since      time.Duration
	output     string
	configPath string
}

var reportFormats = map[string]func(report.Report, io.Writer) error{
	"": report.Report.Print, "json": report.Report.PrintJSON, "config": report.Report.PrintConfig,
}

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [-f FILE...]",
		Short: "Say from the guard's log which operators are ready for enforce, and propose a config",
		Example: "  stsguard report --since 168h\n" +
			"  stsguard report -f monday.log -f tuesday.log\n" +
			"  zcat stsguard-*.log.gz | stsguard report -f - -o config",
	}
	f, flags := &reportFlags{kube: addKubeFlags(cmd)}, cmd.Flags()
	f.files.addFlags(cmd, "Read a saved log in place of the running pods'")
	flags.DurationVar(&f.since, "since", 0, "The period that the lines must cover, up to now. "+
		"Older lines are left out (default: the 7 days up to the newest line)")
	flags.StringVarP(&f.output, "output", "o", "", "Output format: json, or config for the proposed config alone")
	flags.StringVar(&f.configPath, "config", "", "Config file with your own operators' profiles")
	completeOutput(cmd, "json", "config")
	cmd.RunE = f.run
	return cmd
}

// run takes the further files that a shell makes of -f *.log.
func (f *reportFlags) run(cmd *cobra.Command, moreFiles []string) error {
	printReport := reportFormats[f.output]
	switch {
	case printReport == nil:
		return fmt.Errorf("--output: %q is not one of json, config", f.output)
	case f.since < 0:
		return errors.New("--since: must not be negative")
	}
	settings, err := config.Load(f.configPath)
	if err != nil {
		return err
	}
	var since time.Time
	if f.since > 0 {
		since = time.Now().Add(-f.since)
	}
	reader := report.NewReader(since)
	f.files.paths = append(f.files.paths, moreFiles...)
	if err := f.read(cmd, reader); err != nil {
		return err
	}
	summary, err := reader.Report(settings.Catalog, time.Now())
	if err != nil {
		return err
	}
	return printReport(summary, cmd.OutOrStdout())
}

func (f *reportFlags) read(cmd *cobra.Command, reader *report.Reader) error {
	files, err := f.files.expand([]string{".log", ".json", ".jsonl", ".txt"})
	if err != nil {
		return err
	}
	if files == nil {
		connected, err := f.kube.connect()
		if err != nil {
			return err
		}
		if err := reader.ReadPods(cmd.Context(), connected.Client, func(note string) { warn(cmd, note) }); err != nil {
			return fmt.Errorf("%w; -f reads a saved log", err)
		}
	}
	for _, path := range files {
		source, input, err := openInput(cmd, path)
		if err != nil {
			return err
		}
		if err := errors.Join(reader.Read(input), input.Close()); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	return nil
}
