package plugin

import "context"

// Event names an event whose handlers get a P and may answer with an A. The
// manual's page on plugin events says when each comes, and in what order.
type Event[P, A any] string

// None is the payload of an event that has no fields, and the answer type of one that takes no answer.
type None struct{}

// The events whose answers change what smith does.
const (
	Input                 Event[InputEvent, InputAnswer]           = "input"
	UserBash              Event[UserBashEvent, UserBashAnswer]     = "user_bash"
	ShouldStopAfterTurn   Event[RoundEvent, StopAnswer]            = "should_stop_after_turn"
	PrepareNextTurn       Event[RoundEvent, RoundAnswer]           = "prepare_next_turn"
	BeforeAgentStart      Event[PromptEvent, PromptAnswer]         = "before_agent_start"
	Context               Event[ContextEvent, ContextAnswer]       = "context"
	ConvertToLLM          Event[ContextEvent, ContextAnswer]       = "convert_to_llm"
	BeforeProviderHeaders Event[HeadersEvent, HeadersAnswer]       = "before_provider_headers"
	BeforeProviderRequest Event[PayloadEvent, PayloadAnswer]       = "before_provider_request"
	ToolCall              Event[ToolCallEvent, ToolCallAnswer]     = "tool_call"
	ToolResult            Event[ToolResultEvent, ToolResultAnswer] = "tool_result"
	AgentBeforeSettle     Event[SettleEvent, SettleAnswer]         = "agent_before_settle"
	SessionBeforeCompact  Event[CompactEvent, SummaryAnswer]       = "session_before_compact"
	SessionBeforeTree     Event[TreeEvent, SummaryAnswer]          = "session_before_tree"
	SessionBeforeFork     Event[ForkEvent, CancelAnswer]           = "session_before_fork"
	SessionBeforeSwitch   Event[SwitchEvent, CancelAnswer]         = "session_before_switch"
	ResourcesDiscover     Event[None, Resources]                   = "resources_discover"
)

// The events that take no answer.
const (
	SessionStart          Event[SessionEvent, None]       = "session_start"
	SessionShutdown       Event[SessionEvent, None]       = "session_shutdown"
	SessionCompact        Event[EntryEvent, None]         = "session_compact"
	SessionCompactFailed  Event[CompactFailedEvent, None] = "session_compact_failed"
	SessionInfoChanged    Event[NameEvent, None]          = "session_info_changed"
	SessionTree           Event[MoveEvent, None]          = "session_tree"
	AgentStart            Event[None, None]               = "agent_start"
	AgentEnd              Event[OutcomeEvent, None]       = "agent_end"
	AgentSettled          Event[OutcomeEvent, None]       = "agent_settled"
	TurnStart             Event[TurnEvent, None]          = "turn_start"
	TurnEnd               Event[TurnEvent, None]          = "turn_end"
	MessageStart          Event[RoleEvent, None]          = "message_start"
	MessageUpdate         Event[DeltaEvent, None]         = "message_update"
	MessageEnd            Event[EntryEvent, None]         = "message_end"
	ToolExecutionStart    Event[ToolCallEvent, None]      = "tool_execution_start"
	ToolExecutionUpdate   Event[ProgressEvent, None]      = "tool_execution_update"
	ToolExecutionEnd      Event[ToolResultEvent, None]    = "tool_execution_end"
	AfterProviderResponse Event[ResponseEvent, None]      = "after_provider_response"
	ProviderStreamEvent   Event[StreamEvent, None]        = "provider_stream_event"
	UIPromptStart         Event[DialogEvent, None]        = "ui_prompt_start"
	UIPromptEnd           Event[DialogEvent, None]        = "ui_prompt_end"
	ModelSelect           Event[ChoiceEvent, None]        = "model_select"
	ThinkingLevelSelect   Event[ChoiceEvent, None]        = "thinking_level_select"
	PluginLoad            Event[LifeEvent, None]          = "plugin_load"
	PluginUnload          Event[LifeEvent, None]          = "plugin_unload"
	PluginError           Event[LifeEvent, None]          = "plugin_error"
)

// Hook is a handler of one event. [On] makes one.
type Hook struct {
	Event string
	// Handle calls read with a pointer to have the payload put there.
	Handle func(ctx context.Context, call Call, read func(payload any) error) (answer any, err error)
}

// On returns a hook that handles an event. A nil answer changes nothing.
func On[P, A any](event Event[P, A], handler func(ctx context.Context, call Call, event P) (*A, error)) Hook {
	return Hook{string(event), func(ctx context.Context, call Call, read func(any) error) (any, error) {
		var payload P
		if err := read(&payload); err != nil {
			return nil, err
		}
		return handler(ctx, call, payload)
	}}
}
