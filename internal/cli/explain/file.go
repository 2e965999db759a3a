package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// File reports on the workloads that a file holds.
type File struct {
	contents cluster.Manifest
	source   *cluster.File
	setting  advice.Environment
	assessor *chain.Assessor
}

// OpenFile prepares the reports on a file. That is taken as quiet, so there is no time to settle.
func OpenFile(contents cluster.Manifest, settings config.Settings) *File {
	source := cluster.NewFile(contents, settings.Catalog)
	return &File{
		contents: contents, source: source, setting: advice.Environment{Now: time.Now(), Policy: settings},
		assessor: chain.NewAssessor(source, chain.Options{Settings: settings}),
	}
}

// Explain reports in full on the workloads that the query and the argument select.
func (f *File) Explain(ctx context.Context, query cluster.Query, arg string) (Result, error) {
	if _, kind, name := cluster.Split(arg); cluster.IsPod(kind) {
		i := slices.IndexFunc(f.contents.Around["Pod"], func(pod *object.Object) bool { return pod.Ref.Name == name })
		if i < 0 {
			return Result{}, fmt.Errorf("the file has no pod %s", finding.Name(name))
		}
		var err error
		if arg, err = cluster.TargetOfPod(f.contents.Around["Pod"][i]); err != nil {
			return Result{}, err
		}
	}
	isNamed := func(saved *object.Object) bool { return f.isNamed(ctx, saved, arg) }
	return f.report(ctx, query, arg, isNamed, func(saved *advice.Stored) *advice.Report {
		return saved.Explain(ctx, f.source, f.assessor.Around(ctx, saved.Workload()))
	})
}

// Scan summarises the workloads that the query selects. It leaves out the Deployments and DaemonSets of no operator.
func (f *File) Scan(ctx context.Context, query cluster.Query) (Result, error) {
	var leftOut []string
	isListed := func(saved *object.Object) bool {
		if len(f.contents.Workloads) == 1 || cluster.IsListed(saved, f.setting.Policy.Catalog) {
			return true
		}
		leftOut = append(leftOut, workload.ShortName(saved.Ref))
		return false
	}
	result, err := f.report(ctx, query, "", isListed, func(saved *advice.Stored) *advice.Report {
		report := saved.Summarise(f.ownerOf(ctx, saved.Workload().Owner))
		report.AddScanned(ctx, f.source, f.assessor.Around(ctx, saved.Workload()), f.setting.Policy.Catalog)
		return report
	})
	summaries(slices.DeleteFunc(slices.Clone(result.Items), (*advice.Report).IsAlone))
	if leftOut != nil {
		const format = "left out %s of no operator (%s); explain -f reports on them"
		count, names := text.Count(len(leftOut), "workload"), text.Fold(leftOut, 120, finding.Name)
		result.Unread = append(result.Unread, fmt.Sprintf(format, count, names))
	}
	return result, err
}

// ownerOf takes nil for a workload that has no owner.
func (f *File) ownerOf(ctx context.Context, of *config.OwnerRef) owner.Owner {
	if of == nil {
		return owner.Owner{}
	}
	read, _ := f.source.Owner(ctx, of) // unread, unless it was saved
	return read.For(of.Ref)
}

// withoutWorkloads reports on the custom resources that have none in the file. Beside
// other workloads, one that is done needs no word, and nor does a release.
func (f *File) withoutWorkloads(ctx context.Context, isSelected func(*object.Object) bool) []*advice.Report {
	var reports []*advice.Report
	isAll := len(f.contents.Workloads) == 0 && f.source.PodControllers() == nil
	for _, saved := range f.contents.CustomResources {
		isLeftOut := owner.ToolOf(saved.Ref) != "" || !isSelected(saved)
		if !isAll && isLeftOut || f.source.OwnsAny(saved.Ref) {
			continue
		}
		if node := f.assessor.AssessAll(ctx, []chain.Target{{Ref: saved.Ref}})[0]; isAll || !node.Done {
			reports = append(reports, advice.Alone(node, true))
		}
	}
	return reports
}

func (f *File) report(
	ctx context.Context, query cluster.Query, arg string,
	isNamed func(*object.Object) bool, describe func(*advice.Stored) *advice.Report,
) (Result, error) {
	var result Result
	selector, err := labels.Parse(query.Selector)
	if err != nil {
		return result, fmt.Errorf("--selector: %w", err)
	}
	isInNamespace := func(ref object.Ref) bool {
		return query.Namespace == "" || ref.Namespace == "" || ref.Namespace == query.Namespace
	}
	isSelected := func(saved *object.Object) bool { return isInNamespace(saved.Ref) && selector.Matches(saved.Labels()) }
	for _, saved := range f.contents.Workloads {
		saved = saved.Scratch()
		if isSelected(saved) && isNamed(saved) {
			result.Items = append(result.Items, describe(advice.Open(saved, f.setting)))
		}
		if err := saved.Err(); err != nil {
			return result, fmt.Errorf("%s %s: %w", saved.Ref.Kind, finding.Name(saved.Ref.Name), err)
		}
	}
	isWanted := func(of object.Ref) bool { return isInNamespace(of) && isCalled(of, arg) }
	groups := podGroupReports(ctx, f.source, f.assessor, f.source.PodControllers(), isWanted, selector)
	alone := f.withoutWorkloads(ctx, func(saved *object.Object) bool { return isSelected(saved) && isWanted(saved.Ref) })
	result.Items = slices.Concat(result.Items, groups, alone)
	return result, nil
}

// isCalled reports whether an argument such as db/orders names a custom resource. The empty argument names all.
func isCalled(ref object.Ref, arg string) bool {
	_, kind, name := cluster.Split(arg)
	isOfKind := strings.EqualFold(kind, ref.Kind) || strings.EqualFold(kind, ref.GroupKind().String())
	isNamed := isOfKind && ref.Name == name
	return arg == "" || isNamed
}

// isNamed knows no plurals or short names of owners, as those come from a cluster.
func (f *File) isNamed(ctx context.Context, saved *object.Object, arg string) bool {
	kind, other, name := cluster.Split(arg)
	switch {
	case arg == "":
		return true
	case kind != nil:
		return kind == workload.KindOf(saved.Ref) && name == saved.Ref.Name
	}
	of := ownership.OwnerOf(saved, f.setting.Policy.Catalog)
	origin := cmp.Or(f.ownerOf(ctx, of).ManagedBy, owner.OriginOf(saved))
	if kind, _, _ := strings.Cut(other, "."); origin.Name == name && strings.EqualFold(kind, origin.Ref().Kind) {
		return true
	}
	isNamed := func(above *config.OwnerRef) bool { return isCalled(above.Ref, arg) }
	return of != nil && slices.ContainsFunc(f.assessor.Lineage(ctx, of), isNamed)
}
