package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith"
	"smith.example/smith/llm"
)

func modelsCommand() command {
	return command{
		name:    "models",
		args:    "[WORD...]",
		summary: "list the models that your keys reach, or search them by name",
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			in.jsonFlag(flags)
			return func(_ context.Context, args []string) error {
				return in.listModels(args)
			}
		},
	}
}

// listModels prints the models whose names hold every word of the query: those
// that can be used, or failing that those that need a key first.
func (in *invocation) listModels(query []string) error {
	providers, err := smith.OpenProviders(in.options)
	if err != nil {
		return err
	}
	if _, err := providers.KeyStatuses(); err != nil { // a broken auth.json is not the same as no key
		return err
	}
	words := strings.Fields(strings.ToLower(strings.Join(query, " ")))
	unwanted := func(m llm.Model) bool {
		name := strings.ToLower(m.Ref() + " " + m.Name)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
	}
	models := slices.DeleteFunc(providers.Models(), unwanted)
	if len(models) == 0 {
		models = slices.DeleteFunc(providers.AllModels(), unwanted)
		if len(models) == 0 {
			return errors.New("no listed model matches; one that is not listed still works as --model provider/id")
		}
		defer in.warn("none of these has a key yet; run `smith auth login PROVIDER`") // below the list
	}
	table := columns("model\tcontext\toutput\tthinking\timages\t$ per million in/out", models, modelRow)
	return in.report(models, table)
}

func modelRow(m llm.Model) []string {
	price := "-"
	if !m.Price.IsZero() {
		price = fmt.Sprintf("%.4g/%.4g", m.Price.Input, m.Price.Output)
	}
	yesOrNo := map[bool]string{true: "yes", false: "no"}
	return []string{m.Ref(), roundTokens(m.ContextWindow), roundTokens(m.MaxTokens), yesOrNo[m.Reasoning], yesOrNo[m.Images], price}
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
