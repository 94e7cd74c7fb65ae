-- Plan mode, and the ask tool. The policy enforces the mode; this plugin keeps it
-- across restarts, and lets only the user end it.

---Registers the tools that need a user. They are offered whenever there is one, in plan
---mode or not, so that the mode does not change the tool list and invalidate the cache.
---@param smith smith
---@param has_user boolean
local function register(smith, has_user)
  smith.register_tool {
    name = "ask",
    description = "Ask the user something that only they can decide.",
    parameters = {
      type = "object",
      properties = { question = { type = "string" }, options = { type = "array", items = { type = "string" } } },
      required = { "question" },
    },
    inactive = not has_user,
    read_only = true,
    execution_mode = "sequential",
    execute = function(args, ctx)
      return require("plan.ask")(args, ctx)
    end,
    render_call = function(args)
      return tostring(args.question or "")
    end,
  }
  smith.register_tool {
    name = "plan",
    description = "Only in plan mode: put your plan to the user, whose acceptance ends the mode.",
    parameters = { type = "object", properties = { plan = { type = "string", minLength = 1 } }, required = { "plan" } },
    inactive = not has_user or smith.agent.depth() > 0,
    read_only = true,
    execution_mode = "sequential",
    execute = function(args, ctx)
      return require("plan.mode").propose(smith, args.plan, ctx)
    end,
    render_call = function(args)
      return { type = "markdown", text = tostring(args.plan or "") }
    end,
  }
end

---@param smith smith
return function(smith)
  smith.state.declare { name = "on", fork = "current" }
  smith.register_flag { name = "plan", description = "start in plan mode: change nothing until a plan is accepted" }
  register(smith, false)

  smith.register_command {
    name = "plan",
    description = "Change nothing until you accept a plan",
    argument_hint = "[TASK | accept | off]",
    handler = function(args, ctx)
      return require("plan.mode").command(smith, args, ctx)
    end,
  }

  local has_user = false
  ---@param ctx smith.Context
  local function check_for_user(ctx)
    if not has_user and ctx.has_ui() then
      has_user = true
      register(smith, true)
    end
  end
  -- A user may attach to a session that began without one.
  smith.on("input", function(_, ctx)
    check_for_user(ctx)
  end)

  smith.on("session_start", function(event, ctx)
    check_for_user(ctx)
    if smith.agent.depth() > 0 then
      if smith.policy.state().read_only then
        require("plan.mode").inform_child(smith)
      end
    elseif smith.state.get("on") or event.reason ~= "reload" and smith.get_flag("plan") then
      require("plan.mode").enter(smith)
    end
  end)
end
