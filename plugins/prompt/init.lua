-- The system prompt.

local environment = require("prompt.environment")

local instructions = [[
You are smith, a coding agent in the user's terminal. Do what is asked, all of it and no more.
- Read code before you change it, and follow its conventions.
- Check your work by running it. Say plainly what failed or is unchecked.
- Leave the user's commits and uncommitted changes alone. Commit only if asked.
- Make independent tool calls together, in one reply.
- Be brief, and name files by their paths.
To write a plugin for smith or explain its plugins, first run `smith plugin docs`.]]

---@param heading string
---@param items string[]
---@return string
local function list(heading, items)
  return #items > 0 and heading .. "\n- " .. table.concat(items, "\n- ") .. "\n\n" or ""
end

---What the active tools add to their own descriptions.
---@param tools smith.ToolGuidance[]
---@return string
local function advice(tools)
  local snippets, guidelines, seen = {}, {}, {}
  for _, tool in ipairs(tools) do
    if tool.prompt_snippet then
      snippets[#snippets + 1] = tool.name .. ": " .. tool.prompt_snippet
    end
    for _, guideline in ipairs(tool.prompt_guidelines or {}) do
      if not seen[guideline] then
        seen[guideline] = true
        guidelines[#guidelines + 1] = guideline
      end
    end
  end
  return list("Tools:", snippets) .. list("Guidelines:", guidelines)
end

---@param smith smith
return function(smith)
  smith.register_prompt_section {
    name = "instructions",
    order = 0,
    build = function(ctx)
      local text = smith.get_flag("system-prompt") or instructions .. "\n\n" .. advice(smith.get_tool_guidance())
      return text:gsub("%s*$", "\n\n", 1) .. "Working directory: " .. ctx.cwd()
    end,
  }
  smith.register_prompt_section {
    name = "environment",
    order = 95,
    dynamic = true,
    build = function(ctx)
      return environment(smith, ctx)
    end,
  }
  smith.register_prompt_section {
    name = "appended",
    order = 100,
    build = function()
      return smith.get_flag("append-system-prompt")
    end,
  }
end
