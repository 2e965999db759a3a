package scenario

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
)

// outcomes stands where the telemetry would.
type outcomes struct{ latest admission.Outcome }

func (o *outcomes) Request(_ string, _ *admission.Request, outcome admission.Outcome, _ time.Duration) {
	o.latest = outcome
}

// Result is the guard's answer to one step.
type Result struct {
	admission.Outcome
	t *testing.T
}

// Finds checks that the write was answered with exactly these reason codes.
// It is denied if and only if one of them is a denial's.
func (r Result) Finds(expected ...finding.Reason) Result {
	r.t.Helper()
	var reasons []finding.Reason
	for _, found := range r.Findings {
		reasons = append(reasons, found.Reason)
	}
	require.Equal(r.t, expected, reasons, r.text())
	require.Equal(r.t, slices.ContainsFunc(expected, func(reason finding.Reason) bool { return strings.HasSuffix(string(reason), "Denied") }), r.Denial != "", r.text())
	if strings.Contains(r.Denial, "owns this field") {
		require.LessOrEqual(r.t, strings.Count(r.Denial, "\n")+1, 8, "a denial of one field takes at most eight lines:\n%s", r.Denial)
	}
	return r
}

// Silent checks that the write was admitted without a word.
func (r Result) Silent() Result {
	r.t.Helper()
	return r.Finds()
}

// DeniedBy checks that the write was denied under these protection rules, and no more was found.
func (r Result) DeniedBy(rules ...string) Result {
	r.t.Helper()
	require.Equal(r.t, rules, r.Finds(finding.EditDenied).Findings[0].Rules)
	return r
}

// WriterIs checks the writer's class, and the identity rule that gave it.
func (r Result) WriterIs(class ownership.Class, rule string) Result {
	r.t.Helper()
	require.Equal(r.t, ownership.Classification{Class: class, Rule: rule}, r.Writer)
	return r
}

// Says checks that the denial and the findings have each of these.
func (r Result) Says(parts ...string) Result {
	r.t.Helper()
	for _, part := range parts {
		require.Contains(r.t, r.text(), part)
	}
	return r
}

// Omits checks that they have none of these.
func (r Result) Omits(parts ...string) Result {
	r.t.Helper()
	for _, part := range parts {
		require.NotContains(r.t, r.text(), part)
	}
	return r
}

func (r Result) text() string {
	lines := []string{r.Denial}
	for _, found := range r.Findings {
		lines = append(lines, found.Detail())
	}
	return strings.Join(lines, "\n") + "\n"
}
