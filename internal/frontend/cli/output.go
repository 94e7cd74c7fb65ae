package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"smith.example/smith/internal/plain"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// wantsStyle reports whether a terminal may be sent colour and cursor movement.
func wantsStyle() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }

// write prints text, without the control sequences that a terminal would act on.
func (in *invocation) write(text string) error {
	_, err := in.stdout.WriteString(plain.Text(text))
	return err
}

// say writes a line or more.
func (in *invocation) say(format string, args ...any) error {
	return in.write(fmt.Sprintf(format, args...) + "\n")
}

func (in *invocation) warn(format string, args ...any) {
	fmt.Fprintln(in.stderr, "smith: "+plain.Text(fmt.Sprintf(format, args...)))
}

func (in *invocation) warnAll(warnings []string) {
	for _, warning := range warnings {
		in.warn("%s", warning)
	}
}

// report prints a result as text, or as JSON under --json.
func (in *invocation) report(result any, text string) error {
	if in.asJSON {
		return in.printJSON(result)
	}
	return in.write(text)
}

// reportCheck is report for a check, which exits 1 unless it passed.
func (in *invocation) reportCheck(result any, text string, passed bool) error {
	if err := in.report(result, text); err != nil || passed {
		return err
	}
	return exitStatus(exitFailed)
}

// printJSON writes v to standard output as one indented JSON document.
func (in *invocation) printJSON(v any) error {
	encoded, err := marshal(v, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.stdout, "%s\n", encoded)
	return err
}

// marshal is json.MarshalIndent, but leaves <, > and & as they are.
func marshal(v any, prefix, indent string) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	err := encoder.Encode(v)
	return bytes.TrimSpace(encoded.Bytes()), err
}

// columns lays items out as a table, under a header whose cells are separated by tabs.
func columns[T any](header string, items []T, cells func(T) []string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if header != "" {
		fmt.Fprintln(table, header)
	}
	for _, item := range items {
		row := cells(item)
		for i := range row {
			row[i] = plain.Line(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // a Builder never fails
	return text.String()
}
