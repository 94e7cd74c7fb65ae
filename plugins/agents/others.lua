-- The fields of a profile that was written for Claude Code or Codex.

local others = {}

-- Their names for smith's tools, in lower case. The rest differ only in case.
others.TOOLS = {
  glob = "find", multiedit = "edit", notebookedit = "edit", notebookread = "read", task = "agent",
  webfetch = "fetch", websearch = "web_search", bashoutput = "job", killshell = "job", askuserquestion = "ask",
}

---Returns the model of the session's provider that a name such as sonnet stands for. With none, the parent's is used.
---@param name string
---@param ctx smith.Context
---@return string?
function others.model(name, ctx)
  local current, found = ctx.model(), nil
  name = name:lower():gsub("%[.*", "")
  for _, model in ipairs(ctx.models()) do
    if current and model.provider == current.provider then
      if model.id == name then
        return model.provider .. "/" .. name
      end
      found = found or model.id:find(name, 1, true) and model.provider .. "/" .. name
    end
  end
  return found or nil
end

---Returns the thinking level that a profile asks for, if smith has it.
---@param smith smith
---@param fields table
---@return string?
function others.thinking(smith, fields)
  for _, level in ipairs(smith.get_thinking_levels()) do
    if level == (fields.effort or fields.model_reasoning_effort) then
      return level
    end
  end
end

return others
