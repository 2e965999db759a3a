package owner

import (
	"path"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/workload"
)

// sharer is one of the workloads that have matched the same field.
type sharer struct {
	*matcher
	match *fieldMatch
}

// settleSharedFields decides which workloads a field is about when it fits several,
// as spec.resources does for a database and the proxy in front of it.
func settleSharedFields(matchers []*matcher) {
	byField := map[*Field][]sharer{}
	for _, m := range matchers {
		for _, match := range m.matches {
			s := sharer{m, match}
			isSettledByProfile := match.location.Basis == Profiled && !s.countsWorkloads()
			if match.ties != nil && !isSettledByProfile {
				byField[match.field] = append(byField[match.field], s)
			}
		}
	}
	for f, sharers := range byField {
		switch {
		case sharers[0].countsWorkloads():
			shareCount(sharers)
		case len(sharers) == 1:
		case f.fieldType == countField:
			settleCount(sharers)
		case sharers[0].partOf[f] == nil && ofType(resourcesField, sizeField)(f):
			// Only its value tied this amount, and the value fits several containers or claims.
			keepOnly(sharers, nil)
		default:
			settleOther(f, sharers)
		}
	}
}

// countsWorkloads is true of a count where the profile says that the operator makes one StatefulSet for each replica.
func (s sharer) countsWorkloads() bool {
	return s.match.setting == replicas && s.Component.Scaling == config.SetPerReplica
}

func (s sharer) isMet() bool { return s.agrees(s.match) }

// program is the same for workloads that run the same thing: a kind, and the last word of an image's repository.
type program struct {
	kind *workload.Kind
	name string
}

func programOf(w *workload.Workload, main image.Name) program {
	return program{w.Kind, path.Base(main.Repository)}
}

func (s sharer) program() program { return programOf(s.Workload, s.givenImage(s.main)) }

func programsOf(sharers []sharer) sets.Set[program] {
	programs := sets.New[program]()
	for _, s := range sharers {
		programs.Insert(s.program())
	}
	return programs
}

// primaryPrograms returns what a shared field is mainly about. spec.replicas is about the workloads that
// run the spec.image beside it, and among those about one with the owner's name: db, and not db-proxy.
func primaryPrograms(sharers []sharer) sets.Set[program] {
	runsImageBeside := func(s sharer) bool {
		main := s.matchOf(s.main.Setting(workload.Image, ""))
		if main == nil {
			return false
		}
		ofImage, ofField := s.partOf[main.field], s.partOf[s.match.field]
		return ofImage != nil && ofField != nil && ofImage.branch == ofField.branch && s.runsImageOf(main)
	}
	return programsOf(prefer(prefer(sharers, runsImageBeside), sharer.hasOwnersName))
}

// keepOnly drops the matches of the workloads that run none of the programs, and returns the other workloads.
func keepOnly(sharers []sharer, programs sets.Set[program]) []sharer {
	for _, s := range sharers {
		s.match.isDropped = !programs.Has(s.program())
	}
	return filter(sharers, func(s sharer) bool { return !s.match.isDropped })
}

// settleCount gives a count to the primary program. Where there are several, replicas: 2 goes to
// the one that has 2 pods. replicas: 1 stays a guess, as a helper's single pod agrees by chance.
func settleCount(sharers []sharer) {
	sharers = keepOnly(sharers, primaryPrograms(sharers))
	agreeing := programsOf(filter(sharers, sharer.isMet))
	if len(agreeing) == 1 && sharers[0].match.field.value != "1" {
		sharers = keepOnly(sharers, agreeing)
	}
	if len(sharers) > 1 {
		shareCount(sharers)
	}
	if len(programsOf(sharers)) > 1 {
		for _, s := range sharers {
			markGuess(s.match)
		}
	}
}

// shareCount compares a count with several workloads. replicas: 3 is met by three workloads
// of one pod, and also by two workloads of three pods. No patch of such a count scales just one workload.
func shareCount(sharers []sharer) {
	total, isMetByEach := 0, true
	for _, s := range sharers {
		total += s.Workload.Plan.Replicas
		// Where each workload has one pod, a count of 1 may ask for fewer workloads.
		isMetByEach = isMetByEach && !s.match.differs() && s.Workload.Plan.Replicas != 1
	}
	for _, s := range sharers {
		tie := &s.match.ties[0]
		tie.CountsWorkloads = true
		tie.Differs = !isMetByEach && tie.Asked != strconv.Itoa(total)
		if len(sharers) > 1 {
			tie.SharedBy, tie.Total = len(sharers), total
		}
		if !s.countsWorkloads() {
			mayCountOtherThings := tie.Differs && !s.match.field.isReplicas()
			tie.Guess = tie.Asked == "1" || mayCountOtherThings
		}
	}
}

// settleOther leaves a field to the programs that have it, and to the primary one. A proxy that lacks the
// spec.tolerations of the database gets no tie. If no program has the field and none is primary, each tie is a guess.
func settleOther(f *Field, sharers []sharer) {
	programs := programsOf(filter(sharers, func(s sharer) bool { return s.isMet() || s.runsImageOf(s.match) }))
	isMetSomewhere, primary := len(programs) > 0, primaryPrograms(sharers)
	// A StatefulSet and a Deployment of one image count as one here.
	images := sets.New[string]()
	for each := range primary {
		images.Insert(each.name)
	}
	if len(images) == 1 || !isMetSomewhere {
		programs = programs.Union(primary)
	}
	// Operators upgrade their pools in turn, but may give resources or tolerations to some pools only.
	mayBeForSome := isMetSomewhere && !ofType(imageField, versionField)(f)
	mayBeForAny := !isMetSomewhere && len(images) > 1
	for _, s := range keepOnly(sharers, programs) {
		if s.contradicts(s.match) && (mayBeForSome || mayBeForAny) {
			markGuess(s.match)
		}
	}
}
