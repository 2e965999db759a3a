package owner

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/workload"
)

// deriveByKey ties env entries, and fields such as tolerations or args that have a pod's or a container's key and type.
func (m *matcher) deriveByKey() {
	var order []workload.Setting
	bySetting := map[workload.Setting][]candidate{}
	for _, c := range slices.Concat(m.candidates, m.keyCandidatesByValue()) {
		if c.fingerprint == nil || m.profiled[c.parent] {
			continue
		}
		setting := settingFor(m.containerOf(c), c.Field)
		if c.container != "" && setting.Type == workload.PodField {
			continue // spec.exporter.nodeSelector cannot be about the sidecar exporter
		}
		if bySetting[setting] == nil {
			order = append(order, setting)
		}
		bySetting[setting] = append(bySetting[setting], c)
	}

	for _, setting := range order {
		candidates := closest(bySetting[setting])
		isAmbiguous := len(candidates) > 1 && candidates[0].isByValue
		if !isAmbiguous {
			m.matches = append(m.matches, m.keyMatch(candidates))
		}
	}
}

func (m *matcher) containerOf(c candidate) workload.Container {
	return m.Workload.Container(cmp.Or(c.container, m.main.Name))
}

// keyCandidatesByValue returns the fields behind unknown keys whose values the pod or its main container has.
func (m *matcher) keyCandidatesByValue() []candidate {
	var all []candidate
	for _, wanted := range []fieldType{envField, podField, containerField} {
		all = append(all, m.candidatesByValue(wanted, m.main)...)
	}
	return filter(all, func(c candidate) bool { return !m.fingerprintTie(m.main, c.Field).Differs })
}

// keyMatch takes, of equally close fields such as env and extraEnv, the first that the workload meets.
func (m *matcher) keyMatch(candidates []candidate) *fieldMatch {
	var matches []*fieldMatch
	for _, c := range candidates {
		tie := m.tieInAnyContainer(c)
		matches = append(matches, &fieldMatch{setting: tie.Setting, field: c.Field, ties: []Tie{tie}})
	}
	return prefer(matches, func(match *fieldMatch) bool { return !match.differs() })[0]
}

// tieInAnyContainer lets any container meet a field such as spec.args, as operators differ in which one gets it.
func (m *matcher) tieInAnyContainer(c candidate) Tie {
	tie := m.fingerprintTie(m.containerOf(c), c.Field)
	// A sidecar often has an entry such as TZ of its own, which does not meet spec.env.
	isEnvOfMain := c.fieldType == envField && m.isMainCertain
	if !tie.Differs || c.container != "" || isEnvOfMain || m.Workload.EditOf(tie.Setting) != nil {
		return tie
	}
	for _, other := range m.Workload.Containers {
		setting := containerSetting(other, c.Field)
		if m.Workload.Gives(setting) && m.Workload.Has(setting, c.fingerprint, c.limits) {
			tie.Setting, tie.Differs = setting, false
			break
		}
	}
	return tie
}

// fingerprintTie returns the tie for a field whose value may be secret.
func (m *matcher) fingerprintTie(container workload.Container, f *Field) Tie {
	tie := Tie{Setting: settingFor(container, f), fields: []*Field{f}, fingerprint: f.fingerprint, limits: f.limits}
	tie.Differs = !tie.IsMetIn(m.Workload)
	if f.fieldType == envField {
		tie.fields[0] = f.parent
	}
	return tie
}

// settingFor takes a securityContext for the pod's, unless it is containerSecurityContext or lies in a container.
func settingFor(container workload.Container, f *Field) workload.Setting {
	isInContainer := f.step.Key == "securityContext" && f.parent.isContainer()
	if f.fieldType == podField && !isInContainer && f.step.Key != "containerSecurityContext" {
		return workload.Setting{Type: workload.PodField, Key: podKey(f.step.Key)}
	}
	return containerSetting(container, f)
}

func containerSetting(container workload.Container, f *Field) workload.Setting {
	if f.fieldType == envField {
		return container.Setting(workload.Env, f.step.Name)
	}
	return container.Setting(workload.ContainerField, podKey(f.step.Key))
}
