-- Runs one script, and gathers what it prints.

-- As much as any other tool shows the model.
local MAX_OUTPUT = 50 * 1024

-- It is put on the script's first line, so that errors have the script's own line numbers.
local PRELUDE = ([[
  do
    local say = print
    json = smith.json
    tools = setmetatable({}, { __index = function(_, name)
      return function(args) return smith.call_tool(name, args) end
    end })
    function print(...)
      local values = { ... }
      for i = 1, select("#", ...) do
        values[i] = type(values[i]) == "table" and json.encode(values[i]) or tostring(values[i])
      end
      say(table.concat(values, "\t"))
    end
  end
]]):gsub("%s+", " ")

---Finds the tools that a script may not call: this one, and those that are switched off.
---@param smith smith
---@return table<string, boolean>
local function forbidden_tools(smith)
  local names = { code = true }
  for _, tool in ipairs(smith.get_all_tools()) do
    if not tool.active and tool.exposure == "direct" then
      names[tool.name] = true
    end
  end
  return names
end

---@param result smith.Result
---@return string
local function text_of(result)
  local parts = {}
  for i, block in ipairs(result.content --[[@as smith.Block[] ]] or {}) do
    parts[i] = block.type == "image" and "[an image]" or block.text or ""
  end
  return table.concat(parts, "\n")
end

---@param smith smith
---@param script string
---@param ctx smith.Context
---@return smith.Result
return function(smith, script, ctx)
  local lines, size, calls, off = {}, 0, {}, forbidden_tools(smith)
  local returned, value, err = pcall(smith.run_script, {
    source = PRELUDE .. script,
    print = function(line)
      if size < MAX_OUTPUT then
        lines[#lines + 1] = line:sub(1, MAX_OUTPUT - size)
      end
      size = size + #line + 1
    end,
    call_tool = function(name, args)
      if off[name] then
        return nil, ("a script cannot call %s"):format(name)
      end
      ctx.progress(("%d. %s"):format(#calls + 1, name))
      local result = smith.call_tool(name, args)
      calls[#calls + 1] = { name = name, is_error = result.is_error }
      if result.is_error then
        return nil, text_of(result)
      end
      return text_of(result)
    end,
  })
  if ctx.aborted() then
    err = "it was aborted" -- even if it ran to its end, its last calls did not
  elseif not returned then
    error(value, 0)
  end
  if size > MAX_OUTPUT + 1 then
    lines[#lines + 1] = ("[%d more bytes were cut. Print less]"):format(size - MAX_OUTPUT)
  end
  if err then
    lines[#lines + 1] = ("[The script failed after %d tool calls: %s]"):format(#calls, err)
  end
  return {
    content = #lines > 0 and table.concat(lines, "\n") or "(The script printed nothing.)",
    is_error = err ~= nil,
    details = { calls = calls },
  }
end
