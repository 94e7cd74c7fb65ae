package entries

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/plain"
	"smith.example/smith/plugin"
)

// Events lists every event, in the order of the reference.
func Events() []api.Event {
	return []api.Event{
		declare(plugin.Input, "A prompt is about to be accepted. Each handler sees the changes of earlier ones."),
		declare(plugin.UserBash,
			"The user has typed a command after `!`. The first answer with an output ends the event."),
		declare(plugin.ShouldStopAfterTurn,
			"A round with tool calls has ended, and another is due. One answer to stop is enough."),
		declare(plugin.PrepareNextTurn,
			"A request is about to be made. Each field comes from the last handler that sets it."),
		declare(plugin.BeforeAgentStart,
			"A prompt is about to reach the model. Each handler sees the changes of earlier ones."),
		declare(plugin.Context,
			"A request's messages are about to be sent. Each handler sees the patches of those before."),
		declare(plugin.ConvertToLLM,
			"After `context`, the chance to reword or drop the messages that represent notes and summaries."),
		declare(plugin.BeforeProviderHeaders,
			"A request's headers are about to be set. Each handler sees the changes of earlier ones."),
		declare(plugin.BeforeProviderRequest,
			"A request has been encoded. Each handler sees the changes of earlier ones."),
		declare(plugin.ToolCall,
			"A tool is about to run. The first block ends the event, and a handler that fails blocks the call."),
		declare(plugin.ToolResult, "A tool has run. Each handler sees the changes of earlier ones."),
		declare(plugin.AgentBeforeSettle,
			"A run is about to end, and not by an abort. One answer to continue, or to fail it, is enough."),
		declare(plugin.SessionBeforeCompact,
			"The context is about to be compacted. The first answer wins, and built-in plugins are asked last."),
		declare(plugin.SessionBeforeTree, "The leaf is about to move. The event is sent again if a summary is "+
			"wanted. The first answer wins, and built-in plugins are asked last."),
		declare(plugin.SessionBeforeFork, "The session is about to be forked. One answer to cancel is enough."),
		declare(plugin.SessionBeforeSwitch,
			"A command is about to replace the session. One answer to cancel is enough."),
		declare(plugin.ResourcesDiscover,
			"smith is about to look for skills, templates or themes. All the answers are used."),

		declareOpen(plugin.SessionStart,
			"The session is first used under these plugins. Its work waits for the handlers."),
		declareOpen(plugin.SessionShutdown, "The session is closing, or the plugins are being reloaded."),
		declare(plugin.SessionCompact, "The context has been compacted."),
		declare(plugin.SessionCompactFailed, "A compaction has failed, or has been aborted."),
		declare(plugin.SessionInfoChanged, "The session has been named."),
		declare(plugin.SessionTree, "The leaf has moved."),
		declareOpen(plugin.AgentStart, "The agent has begun to work."),
		declare(plugin.AgentEnd, "The agent has stopped. A plugin may still continue the run."),
		declare(plugin.AgentSettled, "The run is over, and no prompt is waiting."),
		declare(plugin.TurnStart, "A round has begun. Its request waits for the handlers."),
		declare(plugin.TurnEnd, "A round has ended."),
		declare(plugin.MessageStart, "A message has begun."),
		declare(plugin.MessageUpdate, "A reply has grown."),
		declare(plugin.MessageEnd, "A message has been added to history."),
		declare(plugin.ToolExecutionStart, "A tool call has started. Its arguments have not been checked yet."),
		declare(plugin.ToolExecutionUpdate, "A call has reported progress."),
		declare(plugin.ToolExecutionEnd, "A call has ended."),
		declare(plugin.AfterProviderResponse, "A response has begun. The reply waits for the handlers."),
		declare(plugin.ProviderStreamEvent, "A provider has sent an event. The reply waits for the handlers."),
		declare(plugin.UIPromptStart, "A dialog has opened, and waits for the user."),
		declare(plugin.UIPromptEnd, "A dialog has closed."),
		declare(plugin.ModelSelect, "The session's model has changed."),
		declare(plugin.ThinkingLevelSelect, "The session's thinking level has changed."),
		declare(plugin.PluginLoad, "A plugin has loaded."),
		declare(plugin.PluginUnload, "A plugin is being unloaded."),
		declare(plugin.PluginError, "A plugin has failed."),
	}
}

// declare describes an event. An untrusted plugin needs control to answer one, and history to receive one.
func declare[P, A any](event plugin.Event[P, A], doc string) api.Event {
	declared := api.Event{Name: string(event), Doc: doc, Payload: reflect.TypeFor[P](), Untrusted: api.History}
	if answer := reflect.TypeFor[A](); answer != reflect.TypeFor[plugin.None]() {
		declared.Answer, declared.Untrusted = answer, api.Control
	}
	return declared
}

// declareOpen describes an event that reveals nothing of the conversation, so any plugin may handle it.
func declareOpen[P any](event plugin.Event[P, plugin.None], doc string) api.Event {
	return api.Event{Name: string(event), Doc: doc, Payload: reflect.TypeFor[P]()}
}

func eventEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "on", Params: []string{"event", "handler fun(event: any, ctx: smith.Context): any"},
			Untrusted: api.Open, Phase: api.Registers, Func: on,
			Doc: "Handles an event. Returns an id for `smith.off`.",
		},
		{
			Name: "off", Params: []string{"id"}, Untrusted: api.Open, Phase: api.Registers,
			Func: extension.Unsubscribe,
			Doc:  "Removes a handler or a listener, from the next event.",
		},
		{
			Name: "events.on", Untrusted: api.History, Phase: api.Registers,
			Doc:    "Listens on a channel of the bus that plugins share. Returns an id for `smith.off`.",
			Params: []string{"channel", "listener fun(data: any, ctx: smith.Context)"},
			Func: func(c *api.Call, channel string, f api.Func) int {
				return extension.Subscribe(c, listenerKind(channel), f)
			},
		},
		{
			Name: "events.off", Params: []string{"channel"}, Untrusted: api.Open,
			Doc:  "Removes this plugin's listeners on a channel.",
			Func: func(c *api.Call, channel string) { listenerKind(channel).Clear(c) },
		},
		{
			Name: "events.emit", Params: []string{"channel", "data?"}, Func: emit,
			Doc: "Calls a channel's listeners in turn. One that fails is reported, and the rest still run.",
		},
	}
}

var sharedEvents = sync.OnceValue(Events)

func findEvent(name string) (api.Event, error) {
	events := sharedEvents()
	if at := slices.IndexFunc(events, func(event api.Event) bool { return event.Name == name }); at >= 0 {
		return events[at], nil
	}
	names := api.Collect(events, func(event api.Event) string { return event.Name })
	return api.Event{}, fmt.Errorf("there is no event %q%s", name, plain.Suggest(name, names))
}

func on(c *api.Call, event string, handler api.Func) (int, error) {
	declared, err := findEvent(event)
	if err != nil {
		return 0, err
	}
	if !c.Plugin.Granted(declared.Untrusted) {
		return 0, api.MissingCapability("handling "+event, declared.Untrusted)
	}
	return extension.Subscribe(c, extension.Handlers(event), handler), nil
}

func emit(c *api.Call, channel string, data any) error {
	if err := api.CheckData(data); err != nil {
		return err
	}
	child, err := extension.NestedCall(c)
	if err != nil {
		return err
	}
	child.Callers = nil // a listener acts for itself, not for whoever emits
	for _, listener := range listenerKind(channel).All(registryOf(c)) {
		if err := listener.Call(child, nil, data); err != nil {
			extension.Report(child, listener.Plugin, err)
		}
	}
	return nil
}

func listenerKind(channel string) extension.Kind[api.Func] {
	return extension.Kind[api.Func]("channel " + channel)
}
