-- Background jobs: the job tool for the model, and /jobs for the user.

local DEFAULT_WAIT, INPUT_WAIT, MAX_WAIT = 60, 10, 600

local STATES = { done = "ended", failed = "failed", aborted = "stopped" }

---@param job smith.Job
---@return string
local function heading(job)
  local state = STATES[job.result] or job.waiting and "waiting for input" or "running"
  return ("Job %s (%s): %s"):format(job.id, state, job.title)
end

---@param smith smith
---@return string? report
---@return string? err
local function move_to_background(smith)
  if smith.jobs.move_to_background() == 0 then
    return nil, "no command is running in the foreground"
  end
  return "The command continues in the background; /jobs lists it."
end

---@param smith smith
---@param args { action: string?, id: string?, timeout: number?, text: string?, input: string? }
---@return string? report
---@return string? err
local function act(smith, args)
  local jobs = smith.jobs.list()
  args.input = args.input ~= "" and args.input or nil
  local id, action = args.id or #jobs == 1 and jobs[1].id, args.action or args.input and "wait" or "read"
  if args.input and (action == "list" or action == "stop") then
    return nil, ("input cannot be used with %s"):format(action)
  elseif args.input and not args.id and #jobs ~= 1 then
    return nil, "input needs the id of a job; bash starts one with tty"
  elseif action == "list" or #jobs == 0 and not id then
    local lines = {}
    for i, job in ipairs(jobs) do
      lines[i] = heading(job)
    end
    return #lines > 0 and table.concat(lines, "\n") or "There are no jobs."
  elseif not id then
    return nil, action .. " needs the id of a job"
  end
  local job, err
  if args.input then
    local seconds = args.timeout or INPUT_WAIT
    job, err = smith.jobs.input(id, args.input, { milliseconds = 1000 * seconds, text = args.text })
  elseif action == "stop" then
    job, err = smith.jobs.stop(id)
  else
    local seconds = action == "wait" and (args.timeout or DEFAULT_WAIT) or 0
    job, err = smith.jobs.wait(id, { milliseconds = 1000 * seconds, text = args.text })
  end
  if not job then
    return nil, err
  end
  local output = (args.input or action ~= "read") and job.recent or job.output
  return heading(job) .. "\n" .. (output:find("%S") and output or "(no output)")
end

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "job",
    description = "List, read, wait for, type into or stop background commands.",
    exposure = "deferred",
    execution_mode = "sequential", -- a read after a wait must see what the job wrote
    parameters = {
      type = "object",
      properties = {
        action = { type = "string", enum = { "list", "read", "wait", "stop" } },
        id = { type = "string", description = "Needed if there are several jobs" },
        input = { type = "string", description = "Keys to type first, with tty. \\n is Enter, \\u0003 Ctrl-C" },
        text = { type = "string", description = "Wait only until the output holds this" },
        timeout = {
          type = "number",
          minimum = 0,
          maximum = MAX_WAIT,
          description = "Seconds to wait, default " .. DEFAULT_WAIT,
        },
      },
    },
    execute = function(args)
      return act(smith, args)
    end,
    render_result = function(result)
      return { type = "text", text = result.content, fold = -6 }
    end,
  }

  smith.register_command {
    name = "jobs",
    description = "List the background commands, or read, wait for or stop one",
    argument_hint = "[read|wait|stop ID | background]",
    handler = function(line)
      local action, id = line:lower():match("^(%a*)%s*([%d.]*)$")
      if action == "background" and id == "" then
        return move_to_background(smith)
      elseif action == "" then
        action = id == "" and "list" or "read"
      end
      if action ~= "list" and action ~= "read" and action ~= "wait" and action ~= "stop" then
        return nil, "usage: /jobs [read|wait|stop ID | background]"
      end
      return act(smith, { action = action, id = id ~= "" and id or nil, timeout = MAX_WAIT })
    end,
    complete = function(prefix)
      local choices = {}
      for _, job in ipairs(smith.jobs.list()) do
        for _, action in ipairs(job.result and { "read" } or { "read", "wait", "stop" }) do
          local value = action .. " " .. job.id
          if value:sub(1, #prefix) == prefix then
            choices[#choices + 1] = { value = value, description = job.title }
          end
        end
      end
      return choices
    end,
  }
end
