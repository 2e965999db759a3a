// Package harness runs a real control plane on loopback, with stsguard
// installed from its chart. The tests, the demo and the benchmarks share it.
package harness

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Patience is how long anything is waited for. It is no measure of speed.
const Patience = 90 * time.Second

// Tool returns the path of a program in $STSGUARD_TOOLS.
func Tool(name string) (string, error) {
	dir := os.Getenv("STSGUARD_TOOLS")
	if dir == "" {
		return "", fmt.Errorf("%s is needed: use the make targets, or set STSGUARD_TOOLS to a directory that has it", name)
	}
	path, err := exec.LookPath(filepath.Join(dir, name))
	if err != nil {
		return "", fmt.Errorf("STSGUARD_TOOLS lacks %s: %w", name, err)
	}
	return path, nil
}

// Root returns the top of the repository.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Build compiles stsguard into dir.
func Build(dir string) (string, error) { return build(dir, nil) }

// BuildWithRaceDetector is Build for a binary that prints DATA RACE if it meets one.
func BuildWithRaceDetector(dir string) (string, error) {
	return build(dir, []string{"CGO_ENABLED=1"}, "-race")
}

func build(dir string, env []string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "stsguard")
	cmd := exec.Command("go", slices.Concat([]string{"build", "-C", Root(), "-o", binary}, flags, []string{"./cmd/stsguard"})...)
	cmd.Env = append(os.Environ(), env...)
	return binary, Run(cmd).Err()
}

// Result is how a command ended.
type Result struct {
	Command        string
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end.
func Run(cmd *exec.Cmd) Result {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return Result{strings.Join(cmd.Args, " "), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Output is all that the command printed.
func (r Result) Output() string { return r.Stderr + r.Stdout }

// Err is nil if the command succeeded.
func (r Result) Err() error {
	if r.Code != 0 {
		return fmt.Errorf("%s: exit %d\n%s", r.Command, r.Code, r.Output())
	}
	return nil
}

// Process is a running server whose output goes to a file.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	done    chan struct{}
}

// StartProcess starts a server.
func StartProcess(logPath, program string, args ...string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &Process{cmd: exec.Command(program, args...), logPath: logPath, done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Dir = log, log, filepath.Dir(logPath)
	p.cmd.SysProcAttr = serverAttributes()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // Wait returns the code
		close(p.done)
	}()
	return p, nil
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal signals the process, if it still runs.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Wait returns the exit code once the process has ended.
func (p *Process) Wait() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process at once.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Log returns what the process has printed.
func (p *Process) Log() string {
	data, _ := os.ReadFile(p.logPath) // nothing yet
	return string(data)
}

// WaitReady waits for a check to pass, and gives up if the process ends.
func (p *Process) WaitReady(check func() error) error {
	var exited bool
	err := Eventually(func() error {
		select {
		case <-p.done:
			exited = true
			return nil
		default:
			return check()
		}
	})
	if log := p.Log(); err != nil || exited {
		return errors.Join(err, fmt.Errorf("%s did not get ready:\n%s", p.cmd.Path, log[max(len(log)-3000, 0):]))
	}
	return nil
}

// Eventually repeats a check until it passes, and returns its last error otherwise.
// It slows down, as most checks start a program.
func Eventually(check func() error) error {
	pause, deadline := 20*time.Millisecond, time.Now().Add(Patience)
	for {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
		pause = min(pause*3/2, 500*time.Millisecond)
	}
}

// Ports are handed out in turn from below the ephemeral range, so that neither
// another caller nor an outgoing connection takes one before it is used.
var (
	firstPort  = 10000 + rand.IntN(18000)
	portsGiven atomic.Int32
)

// FreePort returns a loopback port that nothing listens on.
func FreePort() int {
	for {
		port := firstPort + int(portsGiven.Add(1))
		if listener, err := net.Listen("tcp", Loopback(port)); err == nil {
			_ = listener.Close()
			return port
		}
	}
}

// Loopback returns the address of a port on 127.0.0.1.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
