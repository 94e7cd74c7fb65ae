-- Which of smith's events runs which hooks, and what their answers do.

local smith = require("smith")
local calls = require("hooks.calls")
local run = require("hooks.run")

-- How often Stop hooks may continue one run.
local MAX_CONTINUATIONS = 8

-- Why a hook has ended the run, until it has.
local stopping ---@type string?

---@param event string
---@param payload table
---@param ctx smith.Context
---@param subject string? what matchers are tried on
---@return hooks.Answer
local function fire(event, payload, ctx, subject)
  return run.hooks(smith.resources.hooks(event, { subject }), payload, ctx)
end

---@param texts string[]
---@return smith.Note?
local function note(texts)
  return texts[1] and { content = "A hook adds:\n" .. table.concat(texts, "\n\n") } or nil
end

---Lists the hooks of one format for a call.
---@param event string
---@param call smith.ToolCallEvent
---@param format string
---@param taken table<string, string> the format of each command so far: one that both tools are given runs once
---@return smith.ShellHook[] hooks
---@return hooks.View view
local function hooks_for(event, call, format, taken)
  local view, hooks = calls.view(call, format), {}
  for _, hook in ipairs(view and smith.resources.hooks(event, view.names) or {}) do
    if hook.format == format and (taken[hook.command] or format) == format and calls.selected(hook.only, call) then
      hooks[#hooks + 1], taken[hook.command] = hook, format
    end
  end
  return hooks, view or { names = {}, inputs = {} }
end

---@param call smith.ToolCallEvent
---@param ctx smith.Context
---@return smith.ToolCallAnswer
local function before_call(call, ctx)
  local answer, taken, changed = run.answer(), {}, nil
  for _, format in ipairs { "claude", "codex" } do
    local hooks, view = hooks_for("PreToolUse", call, format, taken)
    for i, input in ipairs(view.inputs) do
      if not answer.block then
        local payload = { tool_name = view.names[1], tool_input = input, tool_use_id = call.tool_call_id }
        run.hooks(hooks, payload, ctx, answer)
      end
      if answer.input then
        changed, answer.input = calls.changed(call.tool_name, changed or call.input, answer.input, i), nil
      end
    end
  end
  stopping = stopping or answer.stop
  local refusal, added = answer.block or answer.stop, note(answer.context)
  return {
    block = refusal ~= nil, ask = answer.ask ~= nil, reason = refusal or answer.ask,
    input = changed, notes = added and { added },
  }
end

---@param result smith.ToolResultEvent
---@param ctx smith.Context
---@return smith.ToolResultAnswer?
local function after_call(result, ctx)
  if ctx.aborted() then
    return nil
  end
  local answer, taken, call = run.answer(), {}, result --[[@as smith.ToolCallEvent]]
  for _, format in ipairs { "claude", "codex" } do
    -- Codex has one event for a command, however it ends.
    local failed = result.is_error and not (format == "codex" and result.tool_name == "bash")
    local hooks, view = hooks_for(failed and "PostToolUseFailure" or "PostToolUse", call, format, taken)
    if hooks[1] then
      local response, text = calls.response(result, view.inputs[1])
      run.hooks(hooks, {
        tool_name = view.names[1], tool_input = view.inputs[1], tool_use_id = result.tool_call_id,
        tool_response = not failed and (format == "codex" and text or response) or nil, error = failed and text or nil,
      }, ctx, answer)
    end
  end
  stopping = stopping or answer.stop
  answer.context[#answer.context + 1] = answer.block
  local added = note(answer.context)
  return added and { notes = { added } }
end

---@return string
local function agent_type()
  local name = smith.agent.name()
  return name ~= "" and name or "general-purpose"
end

---@param event string
local function on_stop(event)
  smith.on("agent_before_settle", function(ending, ctx)
    if ending.outcome.result ~= "done" or stopping then
      return nil
    end
    local payload = { stop_hook_active = ending.continuations > 0, last_assistant_message = ending.outcome.text or "" }
    if event == "SubagentStop" then
      payload.agent_type, payload.agent_id = agent_type(), ctx.session().id
    end
    local answer = fire(event, payload, ctx, payload.agent_type)
    if not answer.block or answer.stop then
      return nil
    elseif ending.continuations >= MAX_CONTINUATIONS then
      local warning = "the run ends, though a %s hook still objects after %d tries: %s"
      return smith.ui.notify(warning:format(event, MAX_CONTINUATIONS, answer.block), "warning")
    end
    return { continue = true, notes = { "A hook does not let you stop yet:\n" .. answer.block } }
  end)
end

---Handles the events before a prompt. A session's first hooks wait for it, so that they do not delay the launch.
---@param events table<string, true>
---@param source string? why the session counts as starting
---@param is_child boolean
local function on_prompt(events, source, is_child)
  local context = {}
  ---@param answer hooks.Answer
  local function keep(answer)
    for _, text in ipairs(answer.context) do
      context[#context + 1] = text
    end
  end
  ---@param ctx smith.Context
  local function start(ctx)
    local why = source
    source = nil
    if why and not is_child then
      why = why == "open" and (smith.state.get("started") and "resume" or "startup") or why
      keep(fire("SessionStart", { source = why }, ctx, why))
    elseif why == "open" then
      local name = agent_type()
      keep(fire("SubagentStart", { agent_type = name, agent_id = ctx.session().id }, ctx, name))
    end
  end
  smith.on("input", function(input, ctx)
    if is_child or input.source ~= "user" or not events.UserPromptSubmit then
      return nil
    end
    start(ctx)
    local answer = fire("UserPromptSubmit", { prompt = input.text }, ctx)
    if answer.block or answer.stop then
      smith.ui.notify("a hook refused the prompt: " .. (answer.block or answer.stop), "error")
      return { action = "handled" }
    end
    keep(answer)
  end)
  smith.on("before_agent_start", function(_, ctx)
    start(ctx)
    if events.SessionStart and not smith.state.get("started") then
      smith.state.set("started", true)
    end
    local added = note(context)
    context, stopping = {}, nil
    return added and { message = added }
  end)
  -- The first summary ends session_before_compact, so a handler of that would never be reached.
  smith.events.on("compacting", function(compaction, ctx)
    local trigger = compaction.reason == "manual" and "manual" or "auto"
    fire("PreCompact", { trigger = trigger, custom_instructions = compaction.instructions or "" }, ctx, trigger)
    source = "compact"
  end)
end

---@param events table<string, true> those that have hooks
---@param reason string why the plugins have started
return function(events, reason)
  local is_child = smith.agent.depth() > 0
  on_prompt(events, reason == "open" and "open" or nil, is_child)
  if events.PreToolUse then
    smith.on("tool_call", before_call)
  end
  if events.PostToolUse or events.PostToolUseFailure then
    smith.on("tool_result", after_call)
  end
  smith.on("should_stop_after_turn", function()
    return stopping ~= nil
  end)
  local stop = is_child and "SubagentStop" or "Stop"
  if events[stop] then
    on_stop(stop)
  end
  if events.SessionEnd and not is_child then
    smith.on("session_shutdown", function(event, ctx)
      if event.reason == "close" then
        fire("SessionEnd", { reason = "other" }, ctx, "other")
      end
    end)
  end
end
