-- Plan mode, and the ask tool. The policy enforces the mode; this plugin keeps it
-- across restarts, and lets only the user end it.

---@param smith smith
---@param exposure "direct"|"deferred"
local function offer_ask(smith, exposure)
  smith.register_tool {
    name = "ask",
    description = "Ask the user something that only they can decide.",
    parameters = {
      type = "object",
      properties = { question = { type = "string" }, options = { type = "array", items = { type = "string" } } },
      required = { "question" },
    },
    exposure = exposure,
    read_only = true,
    execution_mode = "sequential",
    execute = function(args, ctx)
      return require("plan.ask")(args, ctx)
    end,
    render_call = function(args)
      return tostring(args.question or "")
    end,
  }
end

---@param smith smith
return function(smith)
  smith.state.declare { name = "on", fork = "current" }
  smith.register_flag { name = "plan", description = "start in plan mode: change nothing until a plan is accepted" }
  offer_ask(smith, "deferred")

  smith.register_command {
    name = "plan",
    description = "Change nothing until you accept a plan",
    argument_hint = "[TASK | accept | off]",
    handler = function(args, ctx)
      return require("plan.mode").command(smith, args, ctx)
    end,
  }

  smith.on("session_start", function(event, ctx)
    if ctx.has_ui() then
      offer_ask(smith, "direct")
    end
    if smith.agent.depth() > 0 then
      if smith.policy.state().read_only then
        require("plan.mode").inform_child(smith)
      end
    elseif smith.state.get("on") or event.reason ~= "reload" and smith.get_flag("plan") then
      require("plan.mode").enter(smith, ctx)
    end
  end)
end
