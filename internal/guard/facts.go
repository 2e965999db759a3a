package guard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/field"
	"github.com/stsguard/stsguard/internal/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/policy"
	"github.com/stsguard/stsguard/internal/verdict"
	"github.com/stsguard/stsguard/internal/writer"
)

// gather looks up what a verdict needs. It returns nil when there can be
// nothing to say, or when the mode in force is none of those given.
func (g *Guard) gather(ctx context.Context, write *object.Write, modes ...policy.Mode) (*verdict.Facts, error) {
	owner := g.config.Catalog.Guarding(write.Old)
	unchanged := len(write.Changes) == 0 &&
		field.Equal(write.Old.Get("metadata", "managedFields"), write.New.Get("metadata", "managedFields"))
	if unchanged || owner == nil && !write.ChangesTemplate() {
		return nil, write.Err()
	}
	namespace, err := g.namespace(ctx, write)
	mode, _ := namespace.Mode(g.config.Mode) // the verdict reports a misspelt label
	if err != nil || !slices.Contains(modes, mode) {
		return nil, err
	}
	facts := &verdict.Facts{Now: time.Now(), Write: write, Namespace: namespace, Mode: mode, Manager: write.Manager()}
	if owner != nil {
		facts.Holdings = ownership.Of(write.Old, owner)
		if g.identify(ctx, facts, false); facts.Writer != writer.Operator {
			facts.SortEdits(g.config.Exemptions)
		}
	}
	return facts, nil
}

func (g *Guard) namespace(ctx context.Context, write *object.Write) (policy.Namespace, error) {
	namespace, err := g.cluster.Namespace(ctx, write.Old.Ref.Namespace)
	if err != nil {
		return namespace, fmt.Errorf("reading the namespace: %w", err)
	}
	return namespace, nil
}

func (g *Guard) identify(ctx context.Context, facts *verdict.Facts, live bool) {
	user, owner := facts.Write.User, facts.Holdings.Owner
	if len(owner.Profile.Users) > 0 {
		facts.Writer = writer.ByList(user.Username, owner.Profile.Users)
		return
	}
	evidence := writer.Facts{
		User:         user.Username,
		OperatorName: facts.Holdings.IsOperator(facts.Manager.Name),
		ToolName:     ownership.IsTool(facts.Manager.Name),
	}
	rights, err := g.cluster.Rights(ctx, user, owner.Ref, live)
	if facts.RightsError = err; err == nil {
		evidence.Rights = &rights
	}
	facts.Writer = writer.ByRights(evidence)
}

// recheck asks again before a ServiceAccount's write is denied or altered: it
// may be an operator whose rights have only just arrived.
func (g *Guard) recheck(ctx context.Context, facts *verdict.Facts) {
	if writer.IsServiceAccount(facts.Write.User.Username) {
		g.identify(ctx, facts, true)
	}
}

// resolveScale puts the set's metadata in place of the Scales, which carry no
// labels, owners or annotations.
func (g *Guard) resolveScale(ctx context.Context, write *object.Write) error {
	replicas := field.NewPath("spec", "replicas")
	zero := field.NewNode([]byte("0")) // a Scale omits it
	change := field.Change{Path: replicas, Old: cmp.Or(write.Old.At(replicas), zero), New: cmp.Or(write.New.At(replicas), zero)}
	write.Scale, write.Changes, write.New = true, nil, write.Old
	if field.Equal(change.Old, change.New) {
		return nil
	}
	raw, err := g.cluster.SetMetadata(ctx, write.Old.Ref.Namespace, write.Old.Ref.Name, write.Old.Version())
	if err != nil {
		return fmt.Errorf("reading the StatefulSet: %w", err)
	}
	set, err := object.Parse(raw)
	if err != nil {
		return err
	}
	write.Old, write.New, write.Changes = set, set, []field.Change{change}
	return nil
}
