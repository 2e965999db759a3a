// Package text keeps other people's strings from acting as anything but text.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

const ellipsis = "..."

// Line escapes whatever could end a line or drive a terminal.
func Line(s string) string {
	if isPlain(s) {
		return s
	}
	var line strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return line.String()
}

func isPlain(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// Clip returns Line(Mask(s)), cut to at most limit bytes. It masks first, as a cut password could not be recognised.
func Clip(s string, limit int) string {
	s = Mask(s)
	s = Line(s[:min(len(s), limit+utf8.UTFMax)])
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len(ellipsis)], "") + ellipsis
}

// Fold joins as many items as fit in width, at least one, and counts the rest.
func Fold[T any](items []T, width int, name func(T) string) string {
	var list string
	for i := range items {
		item := name(items[i])
		if i > 0 {
			if len(list)+len(item) > width {
				return fmt.Sprintf("%s and %d more", list, len(items)-i)
			}
			list += ", "
		}
		list += item
	}
	return list
}

// Command joins words into one line that a shell reads back as those words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if isPlain(word) {
			quoted[i] = shellescape.Quote(word)
		} else {
			quoted[i] = escapedWord(word)
		}
	}
	return strings.Join(quoted, " ")
}

// WithFlags adds flags to a line from Command. They go last, or first if a -- would turn them into arguments.
func WithFlags(command string, flags []string) string {
	if len(flags) == 0 {
		return command
	}
	if program, rest, _ := strings.Cut(command, " "); strings.Contains(command, " -- ") {
		return program + " " + Command(flags...) + " " + rest
	}
	return command + " " + Command(flags...)
}

// escapedWord uses $'...', the one quoting that can spell a control character.
func escapedWord(word string) string {
	var quoted strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&quoted, `\x%02x`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return "$'" + quoted.String() + "'"
}

// Count returns "1 pod" or "3 pods".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
