package owner

import (
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/workload"
)

// user is a workload that has tied a setting to a field.
type user struct {
	*binder
	tie *tie
}

// settleSharedFields decides whom a field is about when it names several workloads,
// as spec.resources does for a database and the proxy in front of it.
func settleSharedFields(binders []*binder) {
	users := map[*Field][]user{}
	for _, b := range binders {
		for _, t := range b.ties {
			isCountOfSets := t.setting == replicas && b.Component.Scaling == config.SetPerReplica
			if t.bindings != nil && (t.location.Basis != Profiled || isCountOfSets) {
				users[t.field] = append(users[t.field], user{b, t})
			}
		}
	}
	for f, all := range users {
		switch {
		case all[0].Component.Scaling == config.SetPerReplica && f.fieldType == Count:
			shareCount(all)
		case len(all) == 1:
		case f.fieldType == Count:
			settleCount(all)
		case f.fieldType == Image || f.fieldType == Version:
			settleImage(all)
		default:
			settleOther(all)
		}
	}
}

// program is the same for workloads that run the same thing.
type program struct {
	kind *workload.Kind
	name string
}

func (u user) program() program {
	return program{u.Workload.Kind, programOf(u.givenImage(u.main))}
}

func programsOf(users []user) map[program]bool {
	programs := map[program]bool{}
	for _, u := range users {
		programs[u.program()] = true
	}
	return programs
}

// primaryPrograms returns what the owner is mainly about, as far as anything shows that.
func primaryPrograms(users []user) map[program]bool {
	runsOwnersImage := func(u user) bool {
		t := u.tieOf(u.main.Setting(workload.Image, ""))
		return t != nil && t.field != nil && t.field.fieldType == Image && !t.isTentative && t.field.isBeside(u.tie.field)
	}
	hasOwnersName := func(u user) bool { return u.Workload.Ref.Name == u.Tree.Reference.Ref.Name }
	isStatefulSet := func(u user) bool { return u.Workload.Kind == workload.StatefulSet }
	return programsOf(prefer(prefer(prefer(users, runsOwnersImage), hasOwnersName), isStatefulSet))
}

// isBeside reports whether an image lies in an object that encloses the other field, as in spec.image or spec.image.repository.
func (f *Field) isBeside(other *Field) bool {
	around := f.parent
	if hasWord(around.step.Key, "image") {
		around = around.parent
	}
	for ; other != nil; other = other.parent {
		if other == around {
			return subjectOf(f) == nil
		}
	}
	return false
}

func keepOnly(users []user, programs map[program]bool) []user {
	var kept []user
	for _, u := range users {
		if u.tie.isDropped = !programs[u.program()]; !u.tie.isDropped {
			kept = append(kept, u)
		}
	}
	return kept
}

func agreeing(users []user) []user {
	return filter(users, func(u user) bool { return u.agrees(u.tie) })
}

func doubtAll(users []user) {
	for _, u := range users {
		u.tie.doubt()
	}
}

func settleCount(users []user) {
	programs := primaryPrograms(users)
	users = keepOnly(users, programs)
	if byValue := programsOf(agreeing(users)); len(programs) > 1 && len(byValue) == 1 {
		programs, users = byValue, keepOnly(users, byValue)
	}
	if len(users) > 1 {
		shareCount(users)
	}
	if len(programs) > 1 {
		doubtAll(users)
	}
}

// settleImage leaves an image to all that run its repository. A version, or an image of
// another repository, is about those that have it, or else about the primary program.
func settleImage(users []user) {
	isSure := func(u user) bool {
		return !u.tie.isTentative || u.runs(u.Workload.Container(u.tie.setting.Container), u.tie.field)
	}
	if sure := filter(users, isSure); sure != nil {
		for _, u := range users {
			u.tie.isDropped = !isSure(u)
		}
		return
	}
	primary, having := primaryPrograms(users), programsOf(agreeing(users))
	for _, u := range users {
		switch {
		case having[u.program()]:
		case !primary[u.program()], len(primary) > 1 && len(having) > 0:
			u.tie.isDropped = true
		case len(primary) > 1:
			u.tie.doubt()
		}
	}
}

// settleOther takes a field as met if some workload has it. Whether the others should have it too is a guess.
func settleOther(users []user) {
	primary := primaryPrograms(users)
	having := programsOf(filter(users, func(u user) bool { return !u.tie.differs() || u.agrees(u.tie) }))
	for _, u := range users {
		isPrimary := primary[u.program()]
		switch {
		case !isPrimary && !having[u.program()]:
			u.tie.isDropped = true
		case u.contradicts(u.tie) && (len(having) > 0 || len(primary) > 1):
			u.tie.doubt()
		}
	}
}
