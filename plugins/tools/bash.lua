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
---@return string
local function describe_denial(denial)
  if denial.rule then
    local hint = "[Sandbox: %s. If that is needed, run again with allow: [%q] to ask the user]"
    return hint:format(denial.reason, denial.rule)
  end
  return ("[Sandbox: %s]"):format(denial.reason)
end

---@param result smith.ExecResult
local function report(result)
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
    lines[#lines + 1] = describe_denial(denial)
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
    },
  }
end

-- How much of a job's output the model is sent when the job ends.
local NOTE_BYTES = 2000

---@param smith smith
---@param args { command: string, timeout: number? }
---@return string|smith.Result|nil
---@return string? err
local function start_job(smith, args)
  local started, refusal = smith.jobs.start {
    title = args.command,
    run = function(id, ctx)
      local result, err = smith.exec(args.command, { timeout = args.timeout, for_model = true, lasting = true })
      local text = result and report(result).content or err or ""
      ctx.progress(text)
      if not result then
        return nil, err
      end
      local tail = #text > NOTE_BYTES and "…" .. text:sub(-NOTE_BYTES):gsub("^[\128-\191]+", "") or text
      return ("Job %s (%s) has ended:\n%s"):format(id, args.command:match("[^\n]+"), tail)
    end,
  }
  if not started then
    return nil, refusal
  end
  pcall(smith.load_tools, { "job" }) -- the user may have disabled it
  local managed = table.concat(smith.get_active_tools(), " "):find("%f[%S]job%f[%s%z]")
  return {
    content = ("Started job %s. You will be told if it ends while you work, but its end starts no new turn.%s"):format(
      started,
      managed and " The job tool reads, waits for or stops it." or ""
    ),
    details = { job = started },
  }
end

---Hands a patch that comes as a command to apply_patch.
---@param smith smith
---@param run tools.Run
---@return tools.Run
local function with_patches(smith, run)
  return function(args)
    if args.command:find("*** Begin Patch", 1, true) then
      return require("tools.patch").run_command(smith, args, run)
    end
    return run(args)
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
        allow = {
          type = "array",
          items = { type = "string" },
          description = "Ask the user to lift a sandbox limit: net, port:N, write:PATH or read:PATH",
        },
      },
      required = { "command" },
    },
    execute = with_patches(smith, function(args)
      if args.allow and #args.allow > 0 then
        local granted, refusal = smith.policy.request(args.allow, "To run: " .. args.command)
        if not granted then
          return nil, refusal
        end
      end
      if args.background then
        return start_job(smith, args)
      end
      local result, err = smith.exec(args.command, { timeout = args.timeout, for_model = true })
      if not result then
        return nil, err
      end
      return report(result)
    end),
    render_call = function(args)
      return { type = "code", language = "bash", text = tostring(args.command or "") }
    end,
    render_result = function(result)
      local text, patch = { type = "text", text = result.content, fold = -6 }, result.details and result.details.patch
      return patch and { type = "column", children = { { type = "diff", text = patch }, text } } or text
    end,
  }
end
