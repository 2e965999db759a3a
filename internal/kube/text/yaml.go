package text

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// syntaxFaults restates the parser's commonest messages, each known by a part of it.
var syntaxFaults = []struct{ part, cause string }{
	{"mapping values", `a value that contains ": " needs quotes, and a key needs the indentation of its neighbours`},
	{"tab", "expected spaces for indentation, and found a tab"},
	{"end of stream", "a quote or a bracket is not closed"},
	{"','", "a comma or a closing bracket is missing"},
	{"':'", `expected a key followed by ": "`},
	{"expected key", "expected a key with the indentation of its neighbours"},
	{"'-'", "expected a list item with the indentation of its neighbours"},
	{"start any token", "a value that starts with this character needs quotes"},
	{"escape", "a backslash in double quotes needs a second one"},
	{"UTF-", "expected text in UTF-8"},
	{"control char", "expected text, and found a control character"},
}

// YAMLError restates a YAML parser's error in plain words that start with the line. It quotes no value.
func YAMLError(data []byte, err error) error {
	failure, located := errors.AsType[*yaml.LoadError](err)
	if !located {
		return err
	}
	// A bad byte has an offset and no line, and the end of the file is past its last line.
	line := min(cmp.Or(failure.Mark.Line, LineAt(data, failure.Mark.Index)), LineAt(data, max(len(data)-1, 0)))
	return fmt.Errorf("line %d: %s", line, causeOf(failure))
}

func causeOf(failure *yaml.LoadError) string {
	switch failure.Stage {
	case yaml.ComposerStage:
		return "unknown anchor; a value that starts with * needs quotes"
	case yaml.ResolverStage, yaml.ConstructorStage:
		return "a key is repeated, or a value does not fit its tag"
	}
	for _, fault := range syntaxFaults {
		if strings.Contains(failure.Message, fault.part) {
			return fault.cause
		}
	}
	return "expected a key, a value or a list item"
}
