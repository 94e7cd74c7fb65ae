package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/plain"
)

// shortName is the annotation that holds a flag's short name of several
// letters, such as -nt, which pflag would take for two flags.
const shortName = "short"

// errUnknownFlag marks a long flag that is not smith's, and may be a plugin's.
var errUnknownFlag = errors.New("unknown flag")

func newFlagSet(name string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	flags.SortFlags = false
	return flags
}

func abbreviate(flags *pflag.FlagSet, name, short string) {
	flags.Lookup(name).Annotations = map[string][]string{shortName: {short}}
}

// switchFlag defines a flag that takes no value and has a short name of several letters.
func switchFlag(flags *pflag.FlagSet, into *bool, name, short, usage string) {
	flags.BoolVar(into, name, false, usage)
	abbreviate(flags, name, short)
}

func shortOf(flag *pflag.Flag) string {
	if names := flag.Annotations[shortName]; names != nil {
		return names[0]
	}
	return flag.Shorthand
}

// exclusive refuses more than one of the named flags.
func exclusive(flags *pflag.FlagSet, names ...string) error {
	var given []string
	for _, name := range names {
		if flags.Changed(name) {
			given = append(given, name)
		}
	}
	if len(given) > 1 {
		return usagef("--%s and --%s cannot be used together; drop one", given[0], given[1])
	}
	return nil
}

// notEmpty refuses an empty value, which in a script is an unset variable, and
// would quietly mean the default.
func notEmpty(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
			return usagef("--%s was given an empty value", name)
		}
	}
	return nil
}

// bySpelling maps each way to write a flag, dashes and all, to the flag.
func bySpelling(flags *pflag.FlagSet) map[string]*pflag.Flag {
	spelled := map[string]*pflag.Flag{}
	flags.VisitAll(func(flag *pflag.Flag) {
		spelled["--"+flag.Name] = flag
		if short := shortOf(flag); short != "" {
			spelled["-"+short] = flag
		}
	})
	return spelled
}

func takesValue(flag *pflag.Flag) bool { return flag.NoOptDefVal == "" }

// parseFlags parses a command line. It first writes each flag by its long name,
// since pflag knows no short names of several letters.
func parseFlags(flags *pflag.FlagSet, args []string) error {
	spelled := bySpelling(flags)
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		if !strings.HasPrefix(name, "-") {
			continue
		}
		switch flag := spelled[name]; {
		case flag != nil:
			args[i] = "--" + flag.Name + args[i][len(name):]
			if takesValue(flag) && !hasValue {
				i++ // the value may look like a flag
			}
		case strings.ContainsAny(name, " \n"):
			return usagef("%q looks like a flag; put -- before a prompt that begins with a dash",
				plain.Excerpt(args[i], 30))
		case spelled["-"+name] != nil: // -model would parse as a run of short flags
			return usagef("unknown flag %s; did you mean %q?", name, "-"+name)
		}
	}
	return explainFlagError(flags, flags.Parse(args))
}

func explainFlagError(flags *pflag.FlagSet, err error) error {
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return err
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if unknown.GetSpecifiedShortnames() != "" {
			return usagef("unknown flag -%s; see `%s --help`", unknown.GetSpecifiedName(), flags.Name())
		}
		return unknownFlag(flags, unknown.GetSpecifiedName())
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		value, usage := pflag.UnquoteUsage(missing.GetFlag())
		return usagef("--%s needs a value, %s: %s", missing.GetFlag().Name, value, usage)
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		want := map[string]string{"int": "a whole number", "float64": "a number", "bool": "no value"}[flag.Value.Type()]
		if want != "" {
			return usagef("--%s takes %s, not %q", flag.Name, want, invalid.GetValue())
		}
	}
	return usagef("%w; see `%s --help`", err, flags.Name())
}

func unknownFlag(flags *pflag.FlagSet, name string) error {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	hint := strings.Replace(plain.Suggest(name, names), `"`, `"--`, 1)
	if hint == "" {
		hint = fmt.Sprintf("; see `%s --help`", flags.Name())
	}
	return usagef("%w --%s%s", errUnknownFlag, name, hint)
}
