-- Runs the session's check, and decides whether the model gets another try.

local check = {}

-- A test suite may take far longer than the model's own commands.
local TIMEOUT_SECONDS = 3600
-- How many tries in a row may change nothing, and how many there may be in all.
local IDLE_TRIES, MAX_TRIES = 3, 25
-- How much of the end of the output the model is sent.
local OUTPUT_BYTES = 8000

---@param smith smith
---@param args string
---@param ctx smith.Context
---@return string? text
---@return string? err
function check.command(smith, args, ctx)
  local command = args:match("^%s*(.-)%s*$")
  if command == "" then
    local current = ctx.session().settings.check
    if current and current ~= "off" then
      return ("Each run continues until `%s` passes. /until off ends that."):format(current)
    end
    return "There is no check. Set one with /until COMMAND."
  end
  local set, err = smith.set_check(command)
  if not set then
    return nil, err
  elseif command == "off" then
    return "There is no check now."
  end
  return ("From now on, each run continues until `%s` passes."):format(command)
end

---@param result smith.ExecResult
---@return string? how it failed
local function describe_failure(result)
  if result.timed_out then
    return ("timed out after %g s"):format(result.timed_out)
  elseif result.signal then
    return "was killed by " .. result.signal
  elseif result.exit_code ~= 0 then
    return ("failed with exit code %d"):format(result.exit_code)
  end
end

---@param result smith.ExecResult
---@return string
local function describe_output(result)
  local output = result.stdout
  if #output > OUTPUT_BYTES then
    output = "…" .. output:sub(-OUTPUT_BYTES):gsub("^[\128-\191]+", "")
  end
  local lines = { output:match("^(.*%S)") or "(no output)" }
  if result.saved_path then
    lines[#lines + 1] = ("[More of the output is in %s]"):format(result.saved_path)
  end
  for _, denial in ipairs(result.denials or {}) do
    lines[#lines + 1] = ("[Sandbox: %s]"):format(denial.reason)
  end
  return table.concat(lines, "\n")
end

---Counts a failed try, and says why there will be no other.
---@param smith smith
---@param previous smith.Check?
---@param output string
---@return string?
local function count_try(smith, previous, output)
  local tries = smith.state.get("tries") or { all = 0, idle = 0 }
  local shape = output:gsub("%d+", "") -- timings differ each time
  local idle = false
  if previous and previous.files_changed_since then
    idle = previous.files_changed_since == 0
  elseif previous then -- undo is off, so only the output can show progress
    idle = shape == tries.output
  end
  tries = { all = tries.all + 1, idle = idle and tries.idle + 1 or 0, output = shape }
  smith.state.set("tries", tries)
  if smith.policy.state().read_only then
    return "no file may change in read-only mode"
  elseif tries.idle >= IDLE_TRIES then
    return ("the model's last %d tries changed nothing"):format(IDLE_TRIES)
  elseif tries.all >= MAX_TRIES then
    return ("the model has had %d tries"):format(MAX_TRIES)
  end
end

---@param smith smith
---@param event smith.SettleEvent
---@param ctx smith.Context
---@return smith.SettleAnswer?
function check.run(smith, event, ctx)
  local command = event.check --[[@as string]]
  ctx.progress("Checking: " .. command)
  local result, err = smith.exec(command, { timeout = TIMEOUT_SECONDS, for_model = true })
  if not result then
    return { error = ("the check `%s` could not run: %s"):format(command, err) }
  elseif result.aborted then
    return nil
  end
  local failure = describe_failure(result)
  if not failure then
    return { check = { command = command, verdict = "passed" } }
  end
  local output = describe_output(result)
  local reason = count_try(smith, event.last_check, output)
  local text = ("The check `%s` %s:\n%s\n\n"):format(command, failure, output)
  return {
    check = { command = command, verdict = "failed" },
    continue = not reason,
    error = reason and ("gave up: `%s` %s, and %s; send another prompt to continue"):format(command, failure, reason),
    notes = {
      {
        type = "check",
        content = text .. "The task is done only when it passes. Fix the cause; do not weaken or skip the check.",
      },
    },
  }
end

return check
