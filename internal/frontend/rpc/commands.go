package rpc

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// request is one of Pi's commands, each of which uses a few of the fields.
type request struct {
	*stream `json:"-"`
	conn    *connection
	call    *protocol.Call

	Message, StreamingBehavior, RequestKey string
	Images                                 pijson.Content
	Provider, ModelID                      string
	Level                                  llm.ThinkingLevel
	Mode                                   session.QueueMode
	Enabled                                *bool
	CustomInstructions, Command, Name      string
	ExcludeFromContext                     bool
	SessionPath, OutputPath                string
	EntryID, Since                         session.EntryID
}

type handler func(*request, context.Context) (data any, err error)

var handlers = sync.OnceValue(func() map[string]handler {
	return map[string]handler{
		"prompt":      (*request).prompt,
		"steer":       (*request).prompt,
		"follow_up":   (*request).prompt,
		"abort":       (*request).abort,
		"abort_retry": (*request).abortRetry,
		"clear_queue": (*request).clearQueue,
		"compact":     (*request).compact,
		"bash":        (*request).bash,
		"abort_bash":  (*request).abortBash,

		"get_state":               (*request).state,
		"get_messages":            (*request).messages,
		"get_session_stats":       (*request).stats,
		"get_entries":             (*request).entries,
		"get_tree":                (*request).tree,
		"get_fork_messages":       (*request).forkMessages,
		"get_last_assistant_text": (*request).lastText,
		"get_commands":            (*request).commands,

		"set_model":                     (*request).setModel,
		"cycle_model":                   (*request).cycleModel,
		"get_available_models":          (*request).models,
		"set_thinking_level":            (*request).set,
		"cycle_thinking_level":          (*request).cycleThinking,
		"get_available_thinking_levels": (*request).thinkingLevels,
		"set_session_name":              (*request).setName,
		"set_steering_mode":             (*request).set,
		"set_follow_up_mode":            (*request).set,
		"set_auto_compaction":           (*request).set,
		"set_auto_retry":                (*request).set,

		"new_session":    (*request).newSession,
		"switch_session": (*request).switchSession,
		"fork":           (*request).fork,
		"clone":          (*request).clone,
		"export_html":    (*request).exportHTML,
	}
})

// handle answers one of Pi's commands.
func (c *connection) handle(ctx context.Context, call *protocol.Call) (_ any, err error) {
	if call.Type == dialogAnswer {
		return nil, c.reply(ctx, call)
	}
	if c.interrupted.Load() {
		return nil, session.ErrClosed
	}
	handle := handlers()[call.Type]
	if handle == nil {
		hint := plain.Suggest(call.Type, slices.Sorted(maps.Keys(handlers())))
		return nil, session.Errorf(session.ErrInvalid, "Unknown command: %s%s", plain.Excerpt(call.Type, 60), hint)
	}
	r := &request{conn: c, call: call}
	if err := call.Decode(r); err != nil {
		return nil, err
	}
	if r.stream, err = c.current(ctx); err != nil {
		return nil, err
	}
	return handle(r, ctx)
}

func (r *request) missingField(field string) error {
	return session.Errorf(session.ErrInvalid, "%s needs the field %q", r.call.Type, field)
}

// finish waits for work to end and for its events to be sent. It fails if the work did.
func (r *request) finish(ctx context.Context, receipt session.Receipt) (session.Outcome, *session.Snapshot, error) {
	outcome, err := r.Wait(ctx, receipt)
	if err != nil {
		return outcome, nil, err
	}
	snapshot, err := r.CatchUp(ctx)
	return outcome, snapshot, cmp.Or(err, outcome.Err())
}

func (r *request) prompt(ctx context.Context) (any, error) {
	s, err := r.submission()
	if err != nil {
		return nil, err
	}
	isCommand, err := r.isCommand(ctx)
	if err != nil {
		return nil, err
	}
	// A prompt with a key may be a repeat, which must get its receipt at any time.
	if s.Delivery == "" && s.Key == "" && !isCommand {
		if err := r.checkIdle(ctx); err != nil {
			return nil, err
		}
	}
	receipt, err := r.Submit(ctx, s)
	if err != nil {
		return nil, err
	}
	if isCommand && receipt.Outcome == nil {
		r.call.Yield()
		outcome, err := r.finishCommand(ctx, receipt)
		if err != nil {
			return nil, err
		}
		receipt.Status, receipt.Outcome = session.Terminal, &outcome
	}
	dispositions := map[session.Status]string{session.Terminal: "handled", session.Running: "started"}
	return object{"disposition", cmp.Or(dispositions[receipt.Status], "queued"), "receipt", receipt}, nil
}

func (r *request) submission() (session.Submission, error) {
	s := session.Submission{Text: r.Message, Images: r.Images.Smith(), Key: r.RequestKey}
	deliveries := map[string]session.Delivery{
		"steer":     session.Steer,
		"follow_up": session.FollowUp,
		"followUp":  session.FollowUp,
	}
	if r.StreamingBehavior != "" && deliveries[r.StreamingBehavior] == "" {
		return s, session.Errorf(session.ErrInvalid, `streamingBehavior is "steer" or "followUp"`)
	}
	s.Delivery = cmp.Or(deliveries[r.call.Type], deliveries[r.StreamingBehavior])
	if s.Text == "" && len(s.Images) == 0 {
		return s, r.missingField("message")
	}
	for i, given := range s.Images { // one that a provider refuses would break every later request
		image, err := files.ImageBlock(given.Data)
		if err != nil {
			return s, session.Errorf(session.ErrInvalid, "image %d %v", i+1, err)
		}
		s.Images[i] = image
	}
	return s, nil
}

func (r *request) checkIdle(ctx context.Context) error {
	now, err := r.Now(ctx)
	if err == nil && slices.ContainsFunc(now.Work, transcript.IsRunningPrompt) {
		return session.Errorf(session.ErrBusy,
			`the agent is working; set streamingBehavior to "steer" or "followUp" to queue the message`)
	}
	return err
}

func (r *request) isCommand(ctx context.Context) (bool, error) {
	if !strings.HasPrefix(r.Message, "/") {
		return false, nil
	}
	view, err := session.AskPlugins(ctx, r, session.PluginQuery{Commands: true})
	word := strings.Fields(r.Message)[0]
	return slices.ContainsFunc(view.Commands,
		func(c session.CommandInfo) bool { return !c.Expands && "/"+c.Name == word }), err
}

func (r *request) commands(ctx context.Context) (any, error) {
	view, err := session.AskPlugins(ctx, r, session.PluginQuery{Commands: true})
	listed := []object{}
	for _, c := range view.Commands {
		source := "extension"
		if strings.HasPrefix(c.Name, "skill:") {
			source = "skill"
		} else if c.Expands {
			source = "prompt"
		}
		origin := object{"path", c.Source, "source", c.Plugin, "scope", "user", "origin", "top-level"}
		listed = append(listed,
			object{"name", c.Name, "description", c.Description, "source", source, "sourceInfo", origin})
	}
	return object{"commands", listed}, err
}

func (r *request) abort(ctx context.Context) (any, error) {
	return nil, r.conn.stopWork(ctx)
}

func (r *request) abortRetry(ctx context.Context) (any, error) {
	if _, err := r.CatchUp(ctx); err != nil || !r.waitsToRetry() {
		return nil, err
	}
	return r.abort(ctx)
}

// clearQueue returns only the prompts that it took back: one may be delivered meanwhile.
func (r *request) clearQueue(ctx context.Context) (any, error) {
	now, err := r.Now(ctx)
	if err != nil {
		return nil, err
	}
	var taken []session.Work
	for _, work := range slices.Backward(now.Work) {
		if !work.IsQueued() {
			continue
		}
		if _, err := r.Act(ctx, session.Action{Kind: session.Withdraw, Work: work.ID}); err == nil {
			taken = slices.Insert(taken, 0, work)
		} else if !errors.Is(err, session.ErrInvalid) {
			return nil, err
		}
	}
	return queueOf(taken), nil
}

func (r *request) compact(ctx context.Context) (any, error) {
	receipt, err := r.Act(ctx, session.Action{Kind: session.Compact, Text: r.CustomInstructions})
	if err != nil {
		return nil, err
	}
	r.call.Yield()
	outcome, after, err := r.finish(ctx, receipt)
	if err != nil {
		return nil, err
	}
	summary, err := transcript.Entry(ctx, r, outcome.Answer)
	if err != nil {
		return nil, err
	}
	return compactionResult(summary, after), nil
}
