-- /handoff GOAL has the model write down what the goal needs from this session,
-- and begins a new session with that.

local instructions = [[
You brief a colleague who has not seen this conversation. Write down what they need for
their goal: decisions made, files involved, and what is still open. Leave out the rest.]]

---@param ctx smith.Context
---@return string
local function transcript(ctx)
  local lines = {}
  for _, entry in ipairs(ctx.entries()) do
    for _, block in ipairs(entry.message and entry.message.content or {}) do
      if block.type == "text" and block.text then
        lines[#lines + 1] = entry.message.role .. ": " .. block.text:sub(1, 4000)
      end
    end
  end
  return table.concat(lines, "\n\n")
end

---@param smith smith
return function(smith)
  smith.register_command {
    name = "handoff",
    description = "Continue in a new session, with a brief from this one",
    argument_hint = "GOAL",
    handler = function(goal, ctx)
      if goal == "" then return nil, "say what the new session is for: /handoff GOAL" end
      ctx.progress("Writing the brief")
      local brief, problem = smith.model.complete {
        system = instructions,
        prompt = transcript(ctx) .. "\n\nThe goal: " .. goal,
      }
      if not brief then return nil, problem end

      -- From here on ctx is stale, and fresh stands for the new session.
      local fresh, refusal = ctx.new_session()
      if not fresh then return nil, refusal end
      fresh.set_session_name(goal)
      fresh.send_user_message(brief.text .. "\n\nYour goal: " .. goal)
    end,
  }
end
