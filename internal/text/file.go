package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile reads a text file of at most limit bytes as UTF-8, dropping a byte
// order mark and decoding the UTF-16 that PowerShell writes.
func ReadFile(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("larger than the limit of %d MiB", limit>>20)
	}
	var unmarked transform.Transformer = transform.Nop
	switch bytes.IndexByte(data[:min(2, len(data))], 0) {
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(unmarked), data); err != nil {
		return nil, err
	}
	// Files that were concatenated carry a mark at the start of each.
	data = bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n"))
	return data, checkCharacters(data)
}

// checkCharacters names the line of a bad byte, which the YAML parser does not.
func checkCharacters(data []byte) error {
	bad := bytes.IndexFunc(data, func(r rune) bool {
		return r < ' ' && r != '\n' && r != '\r' && r != '\t'
	})
	if bad >= 0 {
		return fmt.Errorf("line %d: control character %#02x", LineAt(data, bad), data[bad])
	}
	if _, valid, err := transform.Bytes(encoding.UTF8Validator, data); err != nil {
		return fmt.Errorf("line %d: not UTF-8 or UTF-16 text", LineAt(data, valid))
	}
	return nil
}

// LineAt returns the line number of a byte offset.
func LineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}

// YAMLError restates a YAML parser's error so that it starts with the line.
// The parser names none for the first line, nor for an unknown anchor.
func YAMLError(data []byte, err error) error {
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n  ")
	message, _, _ = strings.Cut(message, "\n")
	if !strings.HasPrefix(message, "line ") {
		offset := 0
		if rest, found := strings.CutPrefix(message, "unknown anchor '"); found {
			offset = max(bytes.Index(data, []byte("*"+strings.TrimSuffix(rest, "' referenced"))), 0)
		}
		message = fmt.Sprintf("line %d: %s", LineAt(data, offset), message)
	}
	return errors.New(Clip(message, 200))
}
