// Command ablate switches off each clause of a package in turn, and lists those that no test misses.
//
//	go run ./test/ablate [-files REGEXP] [-except REGEXP] [-tags TAGS] [-run REGEXP] PACKAGE [TESTED PACKAGE...]
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	files  = flag.String("files", "", "only the clauses in files whose names match")
	except = flag.String("except", "^$", "not the clauses in files whose names match")
	tags   = flag.String("tags", "", "build tags for the tests")
	only   = flag.String("run", "", "only the tests whose names match")
)

func main() {
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	tested := flag.Args()[min(1, flag.NArg()-1):]
	if err := ablate(flag.Arg(0), tested); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func ablate(folder string, tested []string) error {
	scratch, err := os.MkdirTemp("", "stsguard-ablate-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	clauses, overlay, err := writeOverlay(folder, scratch)
	if err != nil {
		return err
	}
	var suites []*suite
	for i, each := range tested {
		built := &suite{folder: each, binary: filepath.Join(scratch, strconv.Itoa(i)+".test")}
		if err := built.prepare(overlay); err != nil {
			return err
		}
		suites = append(suites, built)
	}

	unnoticed := 0
	for id, c := range clauses {
		if !slices.ContainsFunc(suites, func(s *suite) bool { return s.failsWithout(id) }) {
			fmt.Printf("%s: %s\n", c.position, c.text)
			unnoticed++
		}
	}
	fmt.Printf("%s: %d of %d clauses can be switched off unnoticed\n", folder, unnoticed, len(clauses))
	if unnoticed > 0 {
		return errors.New("delete each of them, or give it a row that fails without it")
	}
	return nil
}

// writeOverlay puts a copy of the package with switches into scratch, and returns the file for go's -overlay.
func writeOverlay(folder, scratch string) (clauses []clause, overlay string, err error) {
	wanted, err := regexp.Compile(*files)
	if err != nil {
		return nil, "", err
	}
	unwanted, err := regexp.Compile(*except)
	if err != nil {
		return nil, "", err
	}
	sources, err := filepath.Glob(filepath.Join(folder, "*.go"))
	if err != nil {
		return nil, "", err
	}
	contents := map[string]string{"ablate.go": fmt.Sprintf(switchesSource, filepath.Base(folder))}
	for _, source := range sources {
		name := filepath.Base(source)
		if strings.HasSuffix(name, "_test.go") || !wanted.MatchString(name) || unwanted.MatchString(name) {
			continue
		}
		if contents[name], clauses, err = addSwitches(source, clauses); err != nil {
			return nil, "", err
		}
	}

	replaced := map[string]string{}
	for name, content := range contents {
		replaced[filepath.Join(folder, name)] = filepath.Join(scratch, name)
		if err := os.WriteFile(filepath.Join(scratch, name), []byte(content), 0o600); err != nil {
			return nil, "", err
		}
	}
	encoded, err := json.Marshal(struct{ Replace map[string]string }{replaced})
	overlay = filepath.Join(scratch, "overlay.json")
	return clauses, overlay, errors.Join(err, os.WriteFile(overlay, encoded, 0o600))
}

// suite is the tests of one package, built with the switches.
type suite struct {
	folder, binary string
	// decidedIn has the tests in which each clause decided something. No other test can miss the clause.
	decidedIn map[string][]string
	// patience ends a run that a missing clause has sent into an endless loop.
	patience time.Duration
}

func (s *suite) prepare(overlay string) error {
	build := exec.Command("go", "test", "-c", "-vet=off", "-tags", *tags, "-overlay", overlay, "-o", s.binary, s.folder)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	tests, err := s.command(context.Background(), "-test.list", "^Test").Output()
	if err != nil {
		return err
	}
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}

	s.decidedIn = map[string][]string{}
	started := time.Now()
	for _, test := range strings.Fields(string(tests)) {
		if !wanted.MatchString(test) {
			continue
		}
		output, err := s.command(context.Background(), "-test.run", "^"+test+"$").CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s fails with every clause on: %s", test, output)
		}
		for _, found := range decidedLine.FindAllStringSubmatch(string(output), -1) {
			s.decidedIn[found[1]] = append(s.decidedIn[found[1]], test)
		}
	}
	s.patience = 5*time.Since(started) + 10*time.Second
	return nil
}

func (s *suite) command(ctx context.Context, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.binary, arguments...)
	command.Dir = s.folder
	return command
}

func (s *suite) failsWithout(id int) bool {
	tests := s.decidedIn[strconv.Itoa(id)]
	if tests == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.patience)
	defer cancel()
	command := s.command(ctx, "-test.failfast", "-test.run", "^("+strings.Join(tests, "|")+")$")
	command.Env = append(os.Environ(), "ABLATE="+strconv.Itoa(id))
	return command.Run() != nil
}
