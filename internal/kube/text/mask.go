package text

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// urlPassword runs to the last @, as people leave @ and / unescaped. Digits before a / are a port.
	urlPassword = regexp.MustCompile(`(://[^\s:/]*:)(?:\d+|\d*[^\s\d/]\S*|/\S*)@`)
	// mysqlPassword is that of the Go driver's user:password@tcp(host).
	mysqlPassword = regexp.MustCompile(`(\w:)\S+(@(?:tcp|unix)\()`)
	// jsonValue is a member of an object that was quoted whole.
	jsonValue = regexp.MustCompile(`(?i)((?:password|passwd|token)" *: *)"(?:\\.|[^"\\])*"?`)
	// secretValue is one word, or all up to the closing quote, which may be escaped or cut off.
	secretValue = regexp.MustCompile(
		`(?i)((?:password|passwd|pwd|token) *= *)(?:\\".*?(?:\\"|$)|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\S+)`)
)

// Mask hides the credentials that programs put into their messages, as in
// postgres://admin:***@db and access_token=***.
func Mask(s string) string {
	if strings.Contains(s, "://") {
		s = urlPassword.ReplaceAllString(s, "${1}***@")
	}
	if strings.Contains(s, "(") {
		s = mysqlPassword.ReplaceAllString(s, "${1}***${2}")
	}
	if containsAny(strings.ToLower(s), "passw", "pwd", "token") {
		s = jsonValue.ReplaceAllString(s, "${1}***")
		s = secretValue.ReplaceAllString(s, "${1}***")
	}
	return s
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
