package rpc

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/config"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func (r *request) configure(ctx context.Context, change session.Settings) (*session.Snapshot, error) {
	if _, err := r.Act(ctx, session.Action{Kind: session.Configure, Settings: &change}); err != nil {
		return nil, err
	}
	return r.CatchUp(ctx)
}

// set answers the commands that set one setting.
func (r *request) set(ctx context.Context) (any, error) {
	var change session.Settings
	field := "enabled"
	switch r.call.Type {
	case "set_thinking_level":
		field, change.Thinking = "level", r.Level
	case "set_steering_mode":
		field, change.SteeringMode = "mode", r.Mode
	case "set_follow_up_mode":
		field, change.FollowUpMode = "mode", r.Mode
	case "set_auto_compaction":
		change.AutoCompaction = switchOf(r.Enabled)
	case "set_auto_retry":
		change.AutoRetry = switchOf(r.Enabled)
	}
	if change == (session.Settings{}) {
		return nil, r.missingField(field)
	}
	_, err := r.configure(ctx, change)
	return nil, err
}

func switchOf(enabled *bool) session.Switch {
	switch {
	case enabled == nil:
		return ""
	case *enabled:
		return session.On
	}
	return session.Off
}

func (r *request) setName(ctx context.Context) (any, error) {
	if strings.TrimSpace(r.Name) == "" {
		return nil, r.missingField("name")
	}
	_, err := r.Act(ctx, session.Action{Kind: session.Name, Text: r.Name})
	if err == nil {
		_, err = r.CatchUp(ctx)
	}
	return nil, err
}

func (r *request) setModel(ctx context.Context) (any, error) {
	if r.ModelID == "" {
		return nil, r.missingField("modelId")
	}
	now, err := r.configure(ctx, session.Settings{Model: strings.TrimPrefix(r.Provider+"/"+r.ModelID, "/")})
	if err != nil {
		return nil, err
	}
	return pijson.FromModel(now.Model), nil
}

func (r *request) models(ctx context.Context) (any, error) {
	view, err := r.Inspect(ctx, session.Query{Models: true})
	models := []*pijson.Model{}
	for _, model := range view.Models {
		models = append(models, pijson.FromModel(model))
	}
	return object{"models", models}, err
}

func (r *request) cycleModel(ctx context.Context) (any, error) {
	view, err := r.Inspect(ctx, session.Query{Models: true, Snapshot: true})
	if err != nil {
		return nil, err
	}
	current := view.Snapshot.Model.Ref()
	models := slices.DeleteFunc(slices.Clone(view.Models),
		func(m llm.Model) bool { return !config.ModelEnabled(m.Ref(), r.conn.Models) })
	at := slices.IndexFunc(models, func(m llm.Model) bool { return m.Ref() == current })
	if len(models) == 0 || len(models) == 1 && at == 0 {
		return null(), nil
	}
	now, err := r.configure(ctx, session.Settings{Model: models[(at+1)%len(models)].Ref()})
	if err != nil {
		return nil, err
	}
	return object{
		"model", pijson.FromModel(now.Model),
		"thinkingLevel", thinkingOf(now),
		"isScoped", len(r.conn.Models) > 0,
	}, nil
}

func thinkingOf(now *session.Snapshot) llm.ThinkingLevel { return cmp.Or(now.Thinking(), "off") }

func levelsOf(model llm.Model) []llm.ThinkingLevel {
	if !model.Reasoning {
		return llm.ThinkingLevels()[:1]
	}
	return llm.ThinkingLevels()
}

func (r *request) thinkingLevels(ctx context.Context) (any, error) {
	now, err := r.Now(ctx)
	if err != nil {
		return nil, err
	}
	return object{"levels", levelsOf(now.Model)}, nil
}

func (r *request) cycleThinking(ctx context.Context) (any, error) {
	now, err := r.Now(ctx)
	if err != nil || !now.Model.Reasoning {
		return null(), err
	}
	levels := levelsOf(now.Model)
	next := levels[(slices.Index(levels, thinkingOf(now))+1)%len(levels)]
	_, err = r.configure(ctx, session.Settings{Thinking: next})
	return object{"level", next}, err
}
