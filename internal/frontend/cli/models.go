package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"smith.example/smith"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

func modelsCommand() command {
	return command{
		name:    "models",
		args:    "[WORD...]",
		summary: "list the models that your keys reach, or search them by name",
		setup: func(*pflag.FlagSet) action {
			return func(_ context.Context, in *invocation, args []string) error {
				return in.listModels(strings.Join(args, " "))
			}
		},
	}
}

// listModels prints the models whose names hold every word of the query: those
// that can be used, or failing that those that need a key first.
func (in *invocation) listModels(query string) error {
	providers, err := smith.OpenProviders(in.options)
	if err != nil {
		return err
	}
	if _, err := providers.Logins(); err != nil {
		return err
	}
	unwanted := func(m llm.Model) bool {
		name := strings.ToLower(m.Ref() + " " + m.Name)
		return slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(name, word) })
	}
	models := slices.DeleteFunc(providers.Models(), unwanted)
	if len(models) == 0 {
		if models = slices.DeleteFunc(providers.AllModels(), unwanted); len(models) == 0 {
			return errors.New("no listed model matches; one that is not listed still works as --model provider/id")
		}
		defer fmt.Fprintln(in.stderr, "smith: none of these has a key yet; run `smith auth login PROVIDER`")
	}
	table := tabwriter.NewWriter(in.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "model\tcontext\toutput\tthinking\timages\t$ per million in/out")
	yes := map[bool]string{true: "yes", false: "no"}
	for _, m := range models {
		price := "-"
		if m.Price != (llm.Price{}) {
			price = fmt.Sprintf("%.4g/%.4g", m.Price.Input, m.Price.Output)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			plain.Line(m.Ref()), roundTokens(m.ContextWindow), roundTokens(m.MaxTokens), yes[m.Reasoning], yes[m.Images], price)
	}
	return table.Flush()
}

func roundTokens(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.3gM", float64(n)/1e6)
	case n >= 1e3:
		return strconv.Itoa(n/1e3) + "K"
	}
	return strconv.Itoa(n)
}
