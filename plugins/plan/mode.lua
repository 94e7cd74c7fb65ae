-- Entering and leaving plan mode.

local mode = {}

local RULE = "Plan mode is on: nothing can be changed. Read and run what you need to understand the task. "
local ACCEPT, REVISE = "Accept, and carry it out", "Keep planning"
local ANNOUNCEMENT = "Plan mode is on. /plan accept carries the plan out, and /plan off just ends the mode."
local ACCEPTED = "The user has accepted the plan, and plan mode is off. Carry it out."

---@param smith smith
---@param text string
local function instruct(smith, text)
  smith.register_prompt_section { name = "plan", order = 90, text = text }
end

---@param smith smith
local function leave(smith)
  smith.policy.set_read_only(false)
  smith.state.set("on", nil)
  smith.ui.set_status("plan", nil)
  instruct(smith, "")
end

---@param smith smith
---@param plan string
---@param ctx smith.Context
---@return string|smith.Result|nil
---@return string? err
function mode.propose(smith, plan, ctx)
  if not smith.state.get("on") then
    return nil, "plan mode is not on, or is not yours to end; continue with the task"
  elseif not ctx.has_ui() then
    return "Nobody is here to accept it. Give the plan as your answer; the user can accept it with /plan accept."
  end
  local choice = ctx.ui.permission {
    title = "Accept this plan?",
    message = plan,
    body = { type = "markdown", text = plan },
    options = { { value = ACCEPT, key = "y" }, { value = REVISE, key = "n" } },
  }
  if choice == ACCEPT then
    leave(smith)
    return ACCEPTED
  end
  local feedback = choice == REVISE and ctx.ui.input("What should change?") or ""
  if feedback:find("%S") then
    return "The user wants the plan changed: " .. feedback
  end
  return { content = "The user has not accepted the plan. Plan mode is still on.", terminate = true }
end

---@param smith smith
function mode.enter(smith)
  smith.policy.set_read_only(true)
  if not smith.state.get("on") then
    smith.state.set("on", true)
  end
  smith.ui.set_status("plan", { text = "plan mode", style = "warning" })
  local ending = "End with a plan for the user to accept: by the plan tool if you have it, and else as your answer."
  instruct(smith, RULE .. ending)
end

---Its parent's policy keeps a sub-agent in the mode, which it cannot end.
---@param smith smith
function mode.inform_child(smith)
  instruct(smith, RULE)
end

---Stops the jobs if the user agrees, since one keeps the sandbox that it began in.
---@param smith smith
---@return string? refusal
local function stop_jobs(smith)
  for _, job in ipairs(smith.jobs.list()) do
    if not job.result then
      local why = ("job %s (%s) could keep changing files"):format(job.id, job.title)
      if not smith.ui.confirm("Stop this job, to begin plan mode?", "Otherwise " .. why .. ".") then
        return ("plan mode is not on, because %s; first run /jobs stop %s"):format(why, job.id)
      end
      assert(smith.jobs.stop(job.id))
    end
  end
end

---@param smith smith
---@param args string
---@param ctx smith.Context
---@return string? output
---@return string? err
function mode.command(smith, args, ctx)
  local word = args:lower()
  if word ~= "accept" and word ~= "off" then
    local refusal = not smith.policy.state().read_only and stop_jobs(smith)
    if refusal then
      return nil, refusal
    end
    mode.enter(smith)
    if args == "" or word == "on" then
      return ANNOUNCEMENT
    end
    smith.ui.notify(ANNOUNCEMENT)
    smith.send_user_message(args)
    return nil
  elseif not smith.state.get("on") then
    return nil, "plan mode is not on; /plan turns it on"
  end
  leave(smith)
  if word == "off" then
    return "Plan mode is off."
  end
  smith.send_user_message(ACCEPTED)
end

return mode
