-- Runs the hooks of one event, and gathers their answers.

local smith = require("smith")

-- How much of a hook's text the model is sent.
local MAX_TEXT = 10000

-- For these events, output that is not JSON is for the model.
local PRINTS_CONTEXT = { SessionStart = true, UserPromptSubmit = true }

---@class hooks.Answer
---@field context string[] for the model
---@field block string? why the action is refused, or the agent must continue
---@field ask string? why the user must agree first
---@field input table? other arguments for the tool
---@field stop string? why the run ends

local run = {}

---@param value any
---@return string?
local function text_of(value)
  local text = type(value) == "string" and value:match("^%s*(.*)"):match("^.*%S") or nil
  if text and #text > MAX_TEXT then
    return text:sub(1, MAX_TEXT):gsub("[\192-\255][\128-\191]*$", "") .. "\n[The rest was cut.]"
  end
  return text
end

---@param answer hooks.Answer
---@param reason string
local function block(answer, reason)
  answer.block = answer.block and answer.block .. "\n" .. reason or reason
end

---A decision to allow is not read: what would be asked or refused stays so.
---@param answer hooks.Answer
---@param output table
---@param name string
local function read_json(answer, output, name)
  local specific = type(output.hookSpecificOutput) == "table" and output.hookSpecificOutput or {}
  local reason = text_of(specific.permissionDecisionReason) or text_of(output.reason) or name .. " gave no reason"
  if specific.permissionDecision == "deny" or output.decision == "block" then
    block(answer, reason)
  elseif specific.permissionDecision == "ask" then
    answer.ask = reason
  end
  answer.input = type(specific.updatedInput) == "table" and specific.updatedInput or answer.input
  answer.context[#answer.context + 1] = text_of(specific.additionalContext)
  if output.continue == false then
    answer.stop = text_of(output.stopReason) or name .. " ended the run"
    smith.ui.notify(answer.stop, "warning")
  end
  local message = text_of(output.systemMessage)
  if message then
    smith.ui.notify(message, "warning")
  end
end

---@param answer hooks.Answer
---@param hook smith.ShellHook
---@param payload table
local function run_one(answer, hook, payload)
  local name = ("the %s hook `%s`"):format(hook.event, hook.command:match("[^\n]*"):sub(1, 120))
  local options = {
    cwd = hook.cwd, env = hook.env, timeout = hook.timeout, stdin = smith.json.encode(payload) .. "\n", masked = true,
  }
  local result, err = smith.exec(hook.argv or hook.command, options)
  if not result or result.timed_out then
    err = err or ("it took over %g s"):format(hook.timeout)
    return smith.ui.notify(("%s in %s failed: %s"):format(name, hook.source, err), "warning")
  elseif hook.async then
    return
  end
  local output = result.stdout:find("^%s*{") and smith.json.decode(result.stdout)
  if result.exit_code == 2 and (text_of(result.stderr) or not output) then
    block(answer, text_of(result.stderr) or name .. " exited with 2")
  elseif output then
    read_json(answer, output, name)
    if result.exit_code == 2 and not answer.block then
      block(answer, name .. " exited with 2")
    end
  elseif result.exit_code ~= 0 or result.signal then
    local denial = result.denials and result.denials[1]
    local why = (text_of(result.stderr) or ""):sub(-300) .. (denial and " [Sandbox: " .. denial.reason .. "]" or "")
    local how = result.signal or ("exit code " .. result.exit_code)
    smith.ui.notify(("%s in %s failed with %s: %s"):format(name, hook.source, how, why), "warning")
  elseif PRINTS_CONTEXT[hook.event] then
    answer.context[#answer.context + 1] = text_of(result.stdout)
  end
end

---@return hooks.Answer
function run.answer()
  return { context = {} }
end

---Runs hooks in turn, and the same command only once.
---@param hooks smith.ShellHook[]
---@param payload table the event's own fields
---@param ctx smith.Context
---@param answer hooks.Answer? one to add to
---@return hooks.Answer
function run.hooks(hooks, payload, ctx, answer)
  local done = {}
  answer = answer or run.answer()
  for _, hook in ipairs(hooks) do
    local key = hook.cwd .. "\0" .. table.concat(hook.argv or { hook.command }, "\0")
    if not done[key] then
      done[key] = true
      payload.hook_event_name, payload.session_id, payload.cwd = hook.event, ctx.session().id, ctx.cwd()
      payload.transcript_path = "/dev/null" -- the sandbox hides the session's file
      payload.permission_mode = smith.policy.state().read_only and "plan" or "default"
      run_one(answer, hook, payload)
    end
  end
  return answer
end

return run
