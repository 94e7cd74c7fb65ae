-- The bash tool: one command line in the sandbox, and a report of how it ended.

---@param result smith.ExecResult
---@return string
local function describe_truncation(result)
  local note = ("[Only the end is shown, of %d lines and %d bytes."):format(result.lines, result.bytes)
  if not result.saved_path then
    return note .. " The rest could not be saved.]"
  elseif result.saved_bytes < result.bytes then
    return ("%s The first %d bytes are in %s]"):format(note, result.saved_bytes, result.saved_path)
  end
  return ("%s All of it is in %s]"):format(note, result.saved_path)
end

---@param result smith.ExecResult
---@return string? failure
local function describe_failure(result)
  if result.aborted then
    return "[Aborted by the user. What the command had done by then stays]"
  elseif result.timed_out then
    return ("[Timed out after %g s. Pass a longer timeout, or start a server with background]"):format(result.timed_out)
  elseif result.signal then
    return ("[Killed by %s]"):format(result.signal)
  elseif result.exit_code ~= 0 then
    return ("[Exit code %d]"):format(result.exit_code)
  end
end

---@param denial smith.Denial
---@param unattended boolean?
---@return string
local function describe_denial(denial, unattended)
  if denial.rule and unattended then
    local hint = "[Sandbox: %s. Nobody is here to allow it; if it is needed, say that smith must run with --allow %s]"
    return hint:format(denial.reason, denial.rule)
  elseif denial.rule then
    local hint = "[Sandbox: %s. If that is needed, run again with allow: [%q] to ask the user]"
    return hint:format(denial.reason, denial.rule)
  end
  return ("[Sandbox: %s]"):format(denial.reason)
end

---@param result smith.ExecResult
---@param unattended boolean? nobody can be asked for a rule
local function report(result, unattended)
  local lines = {}
  if result.truncated then
    lines[1] = describe_truncation(result)
  end
  local output = result.stdout
  if output:sub(-1) == "\n" then
    output = output:sub(1, -2)
  end
  lines[#lines + 1] = output:find("%S") and output or "(no output)"
  local failure = describe_failure(result)
  lines[#lines + 1] = failure
  for _, denial in ipairs(result.denials or {}) do
    lines[#lines + 1] = describe_denial(denial, unattended)
  end
  return {
    content = table.concat(lines, "\n"),
    is_error = failure ~= nil,
    details = {
      exit_code = result.exit_code,
      -- How much of the content is the command's own, with the line end that was taken off.
      output_bytes = not result.truncated and (output:find("%S") and #result.stdout or 0) or nil,
      signal = result.signal,
      timed_out = result.timed_out and true,
      truncated = result.truncated,
      full_output_path = result.saved_path,
      denials = result.denials and result.denials[1] and result.denials,
    },
  }
end

-- How much of a job's output the model is sent when the job ends.
local NOTE_BYTES = 2000
-- How long a call waits for its job's command to start, which may need an answer from the user.
local LAUNCH_MILLISECONDS = 10000

---Returns the note for the end of a job, and leaves all of its report as its output.
---@param command string
---@param id string
---@param result smith.ExecResult
---@param ctx smith.Context
---@return string
local function end_job(command, id, result, ctx)
  local text = report(result).content
  ctx.progress(text)
  local tail = #text > NOTE_BYTES and "…" .. text:sub(-NOTE_BYTES):gsub("^[\128-\191]+", "") or text
  return ("Job %s (%s) has ended:\n%s"):format(id, command:match("[^\n]+"), tail)
end

---The result of a call whose command continues as a job.
---@param smith smith
---@param id string
---@param news string
---@param tty boolean?
---@return smith.Result
local function announce(smith, id, news, tty)
  pcall(smith.load_tools, { "job" }) -- the user may have disabled it
  local managed = table.concat(smith.get_active_tools(), " "):find("%f[%S]job%f[%s%z]")
  local uses = (" The job tool %s, waits for or stops it."):format(tty and "types into, reads" or "reads")
  local promise = assert(smith.jobs.wait(id, 0)).wakes and " You will be told when it ends, even after your turn."
    or " You will be told if it ends while you work, but its end starts no new turn."
  return { content = news .. (tty and "" or promise) .. (managed and uses or ""), details = { job = id } }
end

---@class tools.BashArgs
---@field command string
---@field timeout number?
---@field tty boolean?

---@param smith smith
---@param args tools.BashArgs
---@param unsandboxed boolean
---@return string|smith.Result|nil
---@return string? err
local function start_job(smith, args, unsandboxed)
  if unsandboxed then
    local approved, refusal = smith.policy.request_unsandboxed(args.command)
    if not approved then
      return nil, refusal
    end
  end
  local started, refusal = smith.jobs.start {
    title = args.command,
    run = function(id, ctx)
      local options = { timeout = args.timeout, tty = args.tty, for_model = true, lasting = true }
      options.unsandboxed = unsandboxed
      local result, err = smith.exec(args.command, options)
      if not result then
        ctx.progress(err or "")
        return nil, err
      end
      return end_job(args.command, id, result, ctx)
    end,
  }
  if not started then
    return nil, refusal
  end
  -- Otherwise the run could end first, and --keep-processes would have nothing to keep.
  smith.jobs.wait(started, { milliseconds = LAUNCH_MILLISECONDS, launched = true })
  return announce(smith, started, ("Started job %s."):format(started), args.tty)
end

---Runs a command until it ends, waits for input on its terminal, or is moved to the background.
---@param smith smith
---@param args tools.BashArgs
---@param unsandboxed boolean
---@param unattended boolean
---@return string|smith.Result|nil
---@return string? err
local function run_command(smith, args, unsandboxed, unattended)
  local result, err = smith.exec(args.command, {
    timeout = args.timeout,
    tty = args.tty,
    for_model = true,
    unsandboxed = unsandboxed,
    as_job = function(id, ended, ctx)
      return end_job(args.command, id, ended, ctx)
    end,
  })
  if not result then
    return nil, err
  end
  local job = result.job
  if not job then
    return report(result, unattended)
  end
  local news = job.waiting and "It waits for input, as job %s." or "It continues in the background, as job %s."
  local output = job.output:find("%S") and job.output:gsub("\n$", "") or "(no output yet)"
  return announce(smith, job.id, output .. "\n\n" .. news:format(job.id), args.tty)
end

---Outside the sandbox, the other rules do not matter.
---@param rules string[]?
---@return boolean
local function wants_unsandboxed(rules)
  for _, rule in ipairs(rules or {}) do
    if rule:match("^%s*unsandboxed%s*$") then
      return true
    end
  end
  return false
end

---Hands a patch that comes as a command to apply_patch.
---@param smith smith
---@param run fun(args: table, ctx: smith.Context): string|smith.Result|nil, string?
---@return fun(args: table, ctx: smith.Context): string|smith.Result|nil, string?
local function with_patches(smith, run)
  return function(args, ctx)
    if args.command:find("*** Begin Patch", 1, true) then
      return require("tools.patch").run_command(smith, args, function(rest)
        return run(rest, ctx)
      end)
    end
    return run(args, ctx)
  end
end

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "bash",
    description = "Run a bash command, and get the end of its output. "
      .. "Each starts in the working directory: cd and variables do not last. No stdin.",
    parameters = {
      type = "object",
      properties = {
        command = { type = "string" },
        timeout = { type = "number", description = "Seconds, default 300" },
        background = { type = "boolean", description = "Return at once, for a server or watcher" },
        tty = { type = "boolean", description = "Use a terminal, for a program that needs input" },
        allow = {
          type = "array",
          items = { type = "string" },
          description = "Rules to ask the user for, as a result names them: write:PATH, read:PATH, env:NAME, "
            .. "token:PATH, net, or unsandboxed for sudo. Hosts, ports and git keys are asked for without it",
        },
      },
      required = { "command" },
    },
    execute = with_patches(smith, function(args, ctx)
      local unsandboxed = wants_unsandboxed(args.allow)
      if args.allow and #args.allow > 0 and not unsandboxed then
        local granted, refusal = smith.policy.request(args.allow, "To run: " .. args.command)
        if not granted then
          return nil, refusal
        end
      end
      if args.background then
        return start_job(smith, args, unsandboxed)
      end
      return run_command(smith, args, unsandboxed, not ctx.has_ui())
    end),
    render_call = function(args)
      return { type = "code", language = "bash", text = tostring(args.command or "") }
    end,
    render_result = function(result)
      -- Test runners put a summary after the reason for a failure, so a failure shows more.
      local text = { type = "text", text = result.content, fold = result.is_error and -12 or -6 }
      local patch = result.details and result.details.patch
      return patch and { type = "column", children = { { type = "diff", text = patch }, text } } or text
    end,
  }
end
