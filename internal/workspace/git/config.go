package git

import (
	"errors"
	"fmt"
	"strings"
)

// Entry is one setting of a config file. Section and Name are in lower case.
type Entry struct {
	Section, Subsection, Name, Value string
}

// Key is the entry's name as `git config` takes it.
func (e Entry) Key() string {
	if e.Subsection == "" {
		return e.Section + "." + e.Name
	}
	return e.Section + "." + e.Subsection + "." + e.Name
}

// IsInclude reports whether the value names another config file, under whatever condition.
func (e Entry) IsInclude() bool {
	return e.Name == "path" && (e.Section == "include" || e.Section == "includeif")
}

// ParseConfig reads a config file as git does, but follows no include. A name with no value gets "true".
// With an error it returns the entries before it.
func ParseConfig(text string) ([]Entry, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it holds a NUL byte")
	}
	p := configParser{rest: strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n") + "\n"}
	var entries []Entry
	var entry Entry
	for p.take(isBlankOrNewline); p.rest != ""; p.take(isBlankOrNewline) {
		ok := true
		switch c := p.rest[0]; {
		case c == '#' || c == ';':
			p.skipLine()
		case c == '[':
			entry.Section, entry.Subsection, ok = p.header()
		case isLetter(c) && entry.Section != "":
			entry.Name = strings.ToLower(p.take(isNameByte))
			if entry.Value, ok = p.value(); ok {
				entries = append(entries, entry)
			}
		default:
			ok = false
		}
		if !ok {
			return entries, fmt.Errorf("it is not valid after its first %d settings", len(entries))
		}
	}
	return entries, nil
}

// FormatConfig writes entries as a config file.
func FormatConfig(entries []Entry) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	for i, e := range entries {
		switch {
		case i > 0 && e.Section == entries[i-1].Section && e.Subsection == entries[i-1].Subsection:
		case e.Subsection == "":
			fmt.Fprintf(&text, "[%s]\n", e.Section)
		default:
			fmt.Fprintf(&text, "[%s \"%s\"]\n", e.Section, quote(e.Subsection))
		}
		fmt.Fprintf(&text, "\t%s = \"%s\"\n", e.Name, quote(e.Value))
	}
	return text.String()
}

// Setting returns the last value of a key in a config file. The key is in lower case.
func Setting(configFile, key string) (value string) {
	entries, _ := ParseConfig(ReadFile(configFile))
	for _, e := range entries {
		if e.Key() == key {
			value = e.Value
		}
	}
	return value
}

type configParser struct{ rest string }

func isLetter(c byte) bool         { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isNameByte(c byte) bool       { return isLetter(c) || '0' <= c && c <= '9' || c == '-' }
func isBlank(c byte) bool          { return c == ' ' || c == '\t' || c == '\r' }
func isBlankOrNewline(c byte) bool { return isBlank(c) || c == '\n' }

func (p *configParser) take(fits func(byte) bool) string {
	n := 0
	for n < len(p.rest) && fits(p.rest[n]) {
		n++
	}
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

// next returns newlines once the text has ended.
func (p *configParser) next() byte {
	if p.rest == "" {
		return '\n'
	}
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

func (p *configParser) skipLine() { _, p.rest, _ = strings.Cut(p.rest, "\n") }

// header reads [section], [section "subsection"] or the older [section.subsection].
func (p *configParser) header() (section, subsection string, ok bool) {
	p.next()
	name := strings.ToLower(p.take(func(c byte) bool { return isNameByte(c) || c == '.' }))
	section, subsection, dotted := strings.Cut(name, ".")
	if p.take(isBlank) == "" {
		return section, subsection, p.next() == ']' && section != "" && dotted == (subsection != "")
	} else if dotted || p.next() != '"' {
		return "", "", false
	}
	var quoted []byte
	for c := p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' {
			return "", "", false
		}
		quoted = append(quoted, c)
	}
	return section, string(quoted), p.next() == ']' && section != "" && len(quoted) > 0
}

// value reads from the end of a name to the end of its line.
func (p *configParser) value() (string, bool) {
	p.take(func(c byte) bool { return c == ' ' || c == '\t' })
	if c := p.next(); c != '=' {
		return "true", c == '\n'
	}
	var value, blanks []byte
	for quoted := false; ; {
		c := p.next()
		switch {
		case c == '\n':
			return string(value), !quoted
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			return string(value), true
		case !quoted && isBlank(c):
			if len(value) > 0 {
				blanks = append(blanks, c)
			}
			continue
		}
		value, blanks = append(value, blanks...), nil
		switch c {
		case '"':
			quoted = !quoted
		case '\\':
			escaped := p.next()
			if i := strings.IndexByte(`ntb\"`, escaped); i >= 0 {
				value = append(value, "\n\t\b\\\""[i])
			} else if escaped != '\n' {
				return "", false
			}
		default:
			value = append(value, c)
		}
	}
}
