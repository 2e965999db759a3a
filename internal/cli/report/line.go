package report

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/go-faster/jx"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// line is one of the guard's log lines.
type line struct {
	// kind is that of the workload that the line is about, if any.
	kind                          string
	time                          time.Time
	message, reason, note         string
	resource, namespace, name     string
	user, manager, writer, rule   string
	mode                          config.Mode
	dryRun, wouldDeny             bool
	operation, replica            string
	fields                        []string
	owner, ownerKind, result, why string
	// written tells apart the writes of one user to one workload.
	written string
}

var (
	errNotOurs    = errors.New("it has no line of stsguard's log. " + howToExport)
	errUnreadable = errors.New("a line of stsguard's cannot be read")
	errMoreJSON   = errors.New("more JSON follows its first object. " + howToExport)
)

const howToExport = "Export the log as plain text, " +
	"with one of the guard's JSON objects on each line, as kubectl logs prints it. " +
	"Unpack gzip with zcat, and a JSON array with jq -c '.[]'. " +
	"Take wrapped lines out of their field, as with jq -r .log"

// parseLine skips whatever stands before the JSON, as kubectl logs adds the pod and the time there.
func parseLine(raw []byte) (line, error) {
	var l line
	start := bytes.Index(raw, []byte(`{"`))
	if start < 0 {
		return l, whoseIs(raw)
	}
	entry, err := jx.DecodeBytes(raw[start:]).Raw()
	if err != nil {
		_ = jx.DecodeBytes(raw[start:]).ObjBytes(l.member) // the time may stand before the cut
		if startsAsOurs(raw[start:]) {
			return l, errUnreadable
		}
		return l, whoseIs(raw)
	}
	if jx.DecodeBytes(entry).ObjBytes(l.member) != nil || l.time.IsZero() || l.message == "" {
		return l, whoseIs(raw)
	}
	if bytes.Contains(raw[start+len(entry):], []byte(`{"`)) {
		return l, errMoreJSON
	}
	if kind := workload.KindOfResource(schema.GroupResource{Group: "apps", Resource: l.resource}); kind != nil {
		l.kind = kind.Name
		l.name = workload.ShortName(kind.Ref(object.Ref{Name: l.name}))
	}
	if !l.isFinding() && !l.isSignOfLife() && l.message != finding.OperatorSeen {
		return l, errNotOurs
	}
	return l, nil
}

// startsAsOurs is true of broken JSON that starts as the guard's lines do, however little is left of it.
func startsAsOurs(broken []byte) bool {
	opening := []byte(`{"level":`)
	return bytes.HasPrefix(broken, opening) || bytes.HasPrefix(opening, broken)
}

// ownKeys are the keys that give away a finding's line, even when it has lost its start, or is wrapped or reordered.
var ownKeys = []string{`"ownerKind`, `"writerRule`, `"requestUID`, `"dryRun`}

// whoseIs returns the error for a line that cannot be read.
func whoseIs(raw []byte) error {
	if slices.ContainsFunc(ownKeys, func(key string) bool { return bytes.Contains(raw, []byte(key)) }) {
		return errUnreadable
	}
	return errNotOurs
}

var reasons = finding.Reasons()

func (l *line) isFinding() bool { return slices.Contains(reasons, finding.Reason(l.reason)) }

func (l *line) isSignOfLife() bool {
	return l.message == finding.Heartbeat || l.message == finding.Serving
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
	case "wouldDeny":
		l.wouldDeny, err = d.Bool()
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
	case "operation":
		return &l.operation
	case "replica":
		return &l.replica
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
