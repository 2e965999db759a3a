package config

import (
	"fmt"
	"slices"
)

// Consequence is what an operator does about a kind of hand edit.
type Consequence struct {
	When []Trigger `yaml:"when"`
	// Label, if given, is one that the set must have. It tells releases of the operator apart.
	Label string `yaml:"label"`
	Says  string `yaml:"says"`
}

// Trigger is a kind of hand edit.
type Trigger string

// The triggers.
const (
	NewAnnotation  Trigger = "annotation"
	Restart        Trigger = "restart"
	PodSpecChange  Trigger = "podSpec"
	TemplateChange Trigger = "template"
	ScaleUp        Trigger = "scaleUp"
	ScaleDown      Trigger = "scaleDown"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Trigger) UnmarshalText(text []byte) error {
	*t = Trigger(text)
	if !slices.Contains([]Trigger{NewAnnotation, Restart, PodSpecChange, TemplateChange, ScaleUp, ScaleDown}, *t) {
		return fmt.Errorf("%q is not one of annotation, restart, podSpec, template, scaleUp, scaleDown", text)
	}
	return nil
}
