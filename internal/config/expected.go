package config

import (
	"encoding"
	"reflect"
	"strings"
)

// typeAt follows a key such as operators[0].users through the file's types.
func typeAt(at reflect.Type, path string) reflect.Type {
	for step := range strings.SplitSeq(strings.ReplaceAll(path, "[", ".["), ".") {
		at = pointedTo(at)
		switch {
		case step == "":
		case at.Kind() == reflect.Slice, at.Kind() == reflect.Map:
			at = at.Elem()
		case at.Kind() == reflect.Struct:
			at = fieldType(at, step)
		}
	}
	return pointedTo(at)
}

func pointedTo(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func fieldType(parent reflect.Type, key string) reflect.Type {
	for _, field := range reflect.VisibleFields(parent) {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name == key {
			return field.Type
		}
	}
	return parent
}

// describe says how a value of a type is written.
func describe(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a single word or text"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a list, such as [a, b]"
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return "keys with values"
	}
	return "a whole number"
}
