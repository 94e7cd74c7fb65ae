package config

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"smith.example/smith/internal/limits"
)

// ReadText reads a text file as editors save it, and returns it as [DecodeText]
// does. The error names the file; for an absent one it matches fs.ErrNotExist.
func ReadText(path string) (string, error) {
	data, err := readFile(path)
	if err != nil {
		return "", err
	}
	return DecodeText(path, data)
}

// DecodeText turns UTF-8, or UTF-16 with a byte order mark, into UTF-8 with no
// mark and LF line ends. It refuses anything else, in an error that begins with name.
func DecodeText(name string, data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return "", fmt.Errorf("%s:%d: this is not UTF-8 text; save it as UTF-8", name, number)
		}
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n"), nil
}

func readFile(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		// Treating it as absent would silently drop a user's rules.
		if info, err = os.Stat(path); isNotExist(err) {
			return nil, fmt.Errorf("%s is a symbolic link to nothing; fix or remove it", path)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limits.ConfigFileBytes:
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a configuration file",
			path, limits.ConfigFileBytes>>20)
	}
	return os.ReadFile(path)
}

// ReadJSON decodes a JSON file as people write it: text as for [ReadText], with
// comments and trailing commas. An empty file is an empty object. The error
// gives file, line and column; for an absent file it matches fs.ErrNotExist.
func ReadJSON(path string, into any) error {
	doc, err := readDocument(path)
	if err != nil {
		return err
	}
	return doc.Decode(into)
}

// DecodeJSON is [ReadJSON] for text that has been read already, from path.
func DecodeJSON(path, text string, into any) error {
	doc, err := parseDocument(path, text)
	if err != nil {
		return err
	}
	return doc.Decode(into)
}
