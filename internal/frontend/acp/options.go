package acp

import (
	"cmp"
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

const modelOption, thinkingOption = "model", "thinking"

// unsetLevel is what the menu shows while thinking is left to the provider.
const unsetLevel = "default"

// configOptions are the editor's menus: the model, and how hard it thinks if it can.
func configOptions(ctx context.Context, s session.Session) ([]sdk.SessionConfigOption, error) {
	view, err := s.Inspect(ctx, session.Query{Snapshot: true, Models: true})
	if err != nil || view.Snapshot.Model.ID == "" {
		return []sdk.SessionConfigOption{}, err
	}
	var models, levels []string
	for _, model := range view.Models {
		models = append(models, model.Ref())
	}
	for _, level := range llm.ThinkingLevels() {
		levels = append(levels, string(level))
	}
	now := view.Snapshot
	options := []sdk.SessionConfigOption{
		menu(modelOption, "Model", sdk.SessionConfigOptionCategoryModel, now.Model.Ref(), models),
	}
	if now.Model.Reasoning {
		level := cmp.Or(string(now.Thinking()), unsetLevel)
		options = append(options,
			menu(thinkingOption, "Thinking", sdk.SessionConfigOptionCategoryThoughtLevel, level, levels))
	}
	return options, nil
}

func menu(
	id sdk.SessionConfigId, name string, category sdk.SessionConfigOptionCategory, current string, values []string,
) sdk.SessionConfigOption {
	if !slices.Contains(values, current) {
		values = append([]string{current}, values...)
	}
	items := make(sdk.SessionConfigSelectOptionsUngrouped, len(values))
	for i, value := range values {
		items[i] = sdk.SessionConfigSelectOption{Name: value, Value: sdk.SessionConfigValueId(value)}
	}
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Id:           id,
		Name:         name,
		Category:     &category,
		CurrentValue: sdk.SessionConfigValueId(current),
		Options:      sdk.SessionConfigSelectOptions{Ungrouped: &items},
	}}
}

func configure(
	ctx context.Context, s session.Session, id sdk.SessionConfigId, value string,
) ([]sdk.SessionConfigOption, error) {
	var settings session.Settings
	switch id {
	case modelOption:
		settings.Model = value
	case thinkingOption:
		if value != unsetLevel {
			settings.Thinking = llm.ThinkingLevel(value)
		}
	default:
		return nil, session.Errorf(session.ErrInvalid, "the options are %s and %s, not %q", modelOption, thinkingOption,
			id)
	}
	if _, err := session.Act(ctx, s, session.Action{Kind: session.Configure, Settings: &settings}); err != nil {
		return nil, err
	}
	return configOptions(ctx, s)
}
