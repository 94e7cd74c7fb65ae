package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/llm"
)

func modelsCommand() command {
	return command{
		name:    "models",
		args:    "[WORD...]",
		summary: "list the models that your keys reach, or search them by name",
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			in.jsonFlag(flags)
			update := flags.Bool("update", false, "download the latest models and prices, and list the new models")
			return func(ctx context.Context, args []string) error {
				if *update {
					return in.updateModels(ctx, args)
				}
				return in.listModels(ctx, args)
			}
		},
	}
}

// listModels prints the models whose names contain every word of the query: those
// that can be used, or failing that those that need a key first.
func (in *invocation) listModels(ctx context.Context, query []string) error {
	providers, err := app.OpenProviders(in.options)
	if err != nil {
		return err
	}
	if _, err := providers.KeyStatuses(); err != nil { // a broken auth.json is not the same as no key
		return err
	}
	unwanted := lacksWords(query)
	models := slices.DeleteFunc(providers.Models(), unwanted)
	if len(models) == 0 && len(query) > 0 { // it may name a local server
		if models, err = providers.ServedModels(ctx, query[0]); err != nil {
			return err
		}
		models = slices.DeleteFunc(models, unwanted)
	}
	if len(models) == 0 {
		models = slices.DeleteFunc(providers.AllModels(), unwanted)
		if len(models) == 0 {
			return errors.New("no listed model matches; one that is not listed still works as --model provider/id")
		}
		defer in.warn("none of these has a key yet; run `smith auth login PROVIDER`") // below the list
	}
	return in.report(models, modelTable(models))
}

// updateModels refreshes the catalogue, and prints the new models that match the query.
func (in *invocation) updateModels(ctx context.Context, query []string) error {
	providers, err := app.OpenProviders(in.options)
	if err != nil {
		return err
	}
	added, err := providers.UpdateCatalogue(ctx)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("The catalogue is up to date. New models: %d.\n", len(added))
	if added = slices.DeleteFunc(added, lacksWords(query)); len(added) > 0 {
		text = modelTable(added) + text
	}
	return in.report(added, text)
}

func lacksWords(query []string) func(llm.Model) bool {
	words := strings.Fields(strings.ToLower(strings.Join(query, " ")))
	return func(m llm.Model) bool {
		name := strings.ToLower(m.Ref() + " " + m.Name)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
	}
}

func modelTable(models []llm.Model) string {
	return columns("model\tcontext\toutput\tthinking\timages\t$ per million in/out", models, modelRow)
}

func modelRow(m llm.Model) []string {
	price := "-"
	if !m.Price.IsZero() {
		price = fmt.Sprintf("%.4g/%.4g", m.Price.Input, m.Price.Output)
	}
	yesOrNo := map[bool]string{true: "yes", false: "no"}
	window := roundTokens(m.ContextWindow)
	if m.Provisional {
		window += "?"
	}
	return []string{m.Ref(), window, roundTokens(m.MaxTokens), yesOrNo[m.Reasoning], yesOrNo[m.Images], price}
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
