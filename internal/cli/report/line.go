package report

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/verdict"
)

// line is one of the guard's log lines. Those of earlier releases lack the keys from owner on.
type line struct {
	time                          time.Time
	message, reason, note         string
	resource, namespace, name     string
	user, manager, writer, rule   string
	mode                          policy.Mode
	dryRun                        bool
	fields                        []string
	owner, ownerKind, result, why string
	// written tells apart the writes of one user to one set.
	written string
}

// parseLine skips whatever stands before the JSON, as kubectl logs adds the pod and the time there.
// It is false for a line that is not the guard's.
func parseLine(raw []byte) (line, bool) {
	var l line
	start := bytes.Index(raw, []byte(`{"`))
	if start < 0 {
		return l, false
	}
	decoder := jx.GetDecoder()
	defer jx.PutDecoder(decoder)
	decoder.ResetBytes(raw[start:])
	err := decoder.ObjBytes(l.member)
	return l, err == nil && !l.time.IsZero() && l.message != ""
}

func (l *line) member(d *jx.Decoder, key []byte) (err error) {
	if into := l.textAt(key); into != nil {
		*into, err = d.Str()
		return err
	}
	switch string(key) {
	case "ts":
		var stamp []byte
		stamp, err = d.StrBytes()
		if err == nil {
			err = l.time.UnmarshalText(stamp)
		}
	case "dryRun":
		l.dryRun, err = d.Bool()
	case "fields":
		err = d.Arr(func(d *jx.Decoder) error {
			path, err := d.Str()
			l.fields = append(l.fields, path)
			return err
		})
	case "values", "generation":
		var raw jx.Raw
		raw, err = d.Raw()
		l.written += string(raw)
	default:
		err = d.Skip()
	}
	return err
}

func (l *line) textAt(key []byte) *string {
	switch string(key) {
	case "msg":
		return &l.message
	case "reason":
		return &l.reason
	case "note":
		return &l.note
	case "resource":
		return &l.resource
	case "namespace":
		return &l.namespace
	case "name":
		return &l.name
	case "user":
		return &l.user
	case "manager":
		return &l.manager
	case "writer":
		return &l.writer
	case "writerRule":
		return &l.rule
	case "mode":
		return (*string)(&l.mode)
	case "owner":
		return &l.owner
	case "ownerKind":
		return &l.ownerKind
	case "result":
		return &l.result
	case "overrideReason":
		return &l.why
	}
	return nil
}

// ownerInMessage is where every release's messages name the owner, as Kind/name.
var ownerInMessage = regexp.MustCompile(`(?:operator of|change|admitted while|belongs to|StatefulSet of|drift from| on) ([A-Za-z][-A-Za-z0-9]*)/`)

// kind returns Kind.group. For a line of an earlier release it is the Kind alone, and "" for one about no owner.
func (l line) kind() string {
	if l.ownerKind != "" {
		return l.ownerKind
	}
	if parts := ownerInMessage.FindStringSubmatch(l.message); parts != nil {
		return parts[1]
	}
	return ""
}

// outcome is what enforce does with the write, in the words of the metric. It is "" if enforce has no objection.
func (l line) outcome() string {
	if l.result != "" {
		return l.result
	}
	switch reason := finding.Reason(l.reason); {
	case reason.Denies():
		return verdict.Denied
	case l.ownerKind != "":
		return ""
	case reason != finding.EditWarned && reason != finding.EditRecorded && reason != finding.EditOverridden:
		return ""
	case reason == finding.EditOverridden, strings.HasPrefix(l.note, "override on "):
		return verdict.Overridden
	case l.rule != "" && l.mode == policy.Warn && !strings.Contains(l.message, "enforce would deny"):
		return verdict.Paused // the release that added writerRule also added those words
	}
	return verdict.Warned
}

var reasonInNote = regexp.MustCompile(`override on the \w+ until \S*: (.*)`)

func (l line) overrideReason() string {
	if parts := reasonInNote.FindStringSubmatch(l.note); parts != nil && l.why == "" {
		return parts[1]
	}
	return l.why
}
