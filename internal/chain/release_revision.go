package chain

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/finding"
)

// WantedRevision is a commit, the start of one, or a chart's version. It is the value of wait's --revision.
type WantedRevision string

var (
	commitPattern  = regexp.MustCompile(`^[0-9a-f]{4,64}$`)
	versionPattern = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?$`)
)

// Set implements pflag.Value. It also takes a commit as Flux prints it, such as main@sha1:4f2a9c1.
func (r *WantedRevision) Set(written string) error {
	if commit := strings.ToLower(commitIn(written)); commitPattern.MatchString(commit) {
		*r = WantedRevision(commit)
		return nil
	}
	if !versionPattern.MatchString(written) {
		return errors.New("give a commit or a chart version such as 1.4.0; " +
			"a branch would match the commit before yours too")
	}
	*r = WantedRevision(written)
	return nil
}

func (r *WantedRevision) String() string { return string(*r) }

// Type implements pflag.Value.
func (*WantedRevision) Type() string { return "revision" }

func commitIn(revision string) string {
	return revision[strings.LastIndexAny(revision, ":/")+1:]
}

// matches takes a revision from a release's status: main@sha1:COMMIT, COMMIT, 1.4.0, or v1.4.0@sha1:COMMIT for a tag.
// Flux gives a chart from Git a version such as 1.4.0+COMMIT, with the first twelve digits.
func (r *WantedRevision) matches(applied string) bool {
	wanted := string(*r)
	name, _, _ := strings.Cut(applied, "@")
	version, build, _ := strings.Cut(strings.TrimPrefix(name, "v"), "+")
	if !commitPattern.MatchString(wanted) {
		return slices.Contains([]string{version, version + "+" + build}, strings.TrimPrefix(wanted, "v"))
	}
	if commit := commitIn(applied); commitPattern.MatchString(commit) {
		return strings.HasPrefix(commit, wanted)
	}
	short, _, _ := strings.Cut(build, ".")
	return len(short) == 12 && strings.HasPrefix(short, wanted[:min(len(wanted), len(short))])
}

func (r *Release) addRevisions(revisions ...string) {
	for _, revision := range revisions {
		if revision != "" {
			r.Revisions = append(r.Revisions, finding.Name(revision))
		}
	}
}

func (r *Release) revisionText() string {
	if r.Revisions == nil {
		return "a revision that its status does not name"
	}
	return strings.Join(r.Revisions, " and ")
}

// verdictAt is the verdict of a release that must be at one revision.
// The source is read only if the release is at another, since a suspended or failing source would say why.
func (r *Release) verdictAt(ctx context.Context, source Source, wanted WantedRevision) Verdict {
	isIdle := r.Verdict.State == Applied || r.Verdict.Cause == ByRoutine
	if !isIdle || slices.ContainsFunc(r.Revisions, wanted.matches) {
		return r.verdictWithValues(ctx, source)
	}
	if verdict := r.verdictWithSource(ctx, source); verdict.Cause == BySource {
		return verdict
	}
	other := because(Pending, "it is at %s, and not at %s", r.revisionText(), wanted).by(ByRevision)
	other.Caveats = r.Verdict.Caveats
	return *other
}

// revisionAbove returns the commit of a release above that follows the same branch, or "".
// Each Application fetches for itself, so one may call itself Synced at the commit before its parent's.
func (r *Release) revisionAbove(above []*Release) WantedRevision {
	for _, parent := range above {
		for i, branch := range parent.fetchedFrom {
			if i < len(parent.Revisions) && slices.Contains(r.fetchedFrom, branch) {
				return WantedRevision(commitIn(parent.Revisions[i]))
			}
		}
	}
	return ""
}
