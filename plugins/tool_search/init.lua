-- Finds the tools that load on demand, and offers the best to the model.

local MAX_LOADED, MAX_NAMED = 5, 40

---The distinct words of a text, in lower case and singular.
---@param text string
---@return table<string, boolean>
local function words(text)
  local set = {}
  for word in text:gsub("(%l)(%u)", "%1 %2"):lower():gmatch("[%w\128-\255]+") do
    set[#word > 3 and word:gsub("s$", "") or word] = true
  end
  return set
end

---Orders the tools that share words with the query. A word counts for more in a name, and the fewer tools have it.
---@param tools smith.ToolInfo[]
---@param query string
---@return smith.ToolInfo[] found
---@return integer close how many fit at least half as well as the best
local function rank(tools, query)
  local names, texts, scores, found = {}, {}, {}, {}
  for i, tool in ipairs(tools) do
    names[i], texts[i] = words(tool.name), tool.description:lower()
  end
  for word in pairs(words(query)) do
    local weights, count = {}, 0
    for i, tool in ipairs(tools) do
      local in_name = names[i][word]
      if in_name or #word > 2 and texts[i]:find(word, 1, true) then
        weights[tool] = in_name and 3 or 1
        count = count + 1
      end
    end
    for tool, weight in pairs(weights) do
      scores[tool] = (scores[tool] or 0) + weight * math.log(1 + #tools / count)
    end
  end
  for tool in pairs(scores) do
    found[#found + 1] = tool
  end
  table.sort(found, function(a, b)
    local lead = scores[a] - scores[b]
    return lead > 1e-9 or lead > -1e-9 and a.name < b.name
  end)
  local close = 0
  while found[close + 1] and scores[found[close + 1]] >= scores[found[1]] / 2 do
    close = close + 1
  end
  return found, close
end

---The tools that the query names, if it holds nothing but their names.
---@param tools smith.ToolInfo[]
---@param query string
---@return smith.ToolInfo[]
local function named(tools, query)
  local given, found = {}, {}
  for name in query:gmatch("[%w_-]+") do
    given[name] = true
  end
  for _, tool in ipairs(tools) do
    if given[tool.name] then
      found[#found + 1] = tool
      given[tool.name] = nil
    end
  end
  return next(given) and {} or found
end

---@param tools smith.ToolInfo[]
---@param first integer
---@param last integer
---@return string[]
local function names_of(tools, first, last)
  local names = {}
  for i = first, math.min(last, #tools) do
    names[#names + 1] = tools[i].name
  end
  return names
end

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "tool_search",
    description = "Load more tools, by keywords or names.",
    parameters = { type = "object", properties = { query = { type = "string" } }, required = { "query" } },
    finds_tools = true,
    read_only = true,
    execution_mode = "sequential",
    execute = function(args)
      local _, problems = smith.refresh_tools()
      local tools = {}
      for _, tool in ipairs(smith.get_all_tools()) do
        if tool.exposure ~= "direct" or tool.active and tool.tool_source then
          tools[#tools + 1] = tool
        end
      end
      local found = named(tools, args.query)
      local count = #found
      if count == 0 then
        found, count = rank(tools, args.query)
        count = math.min(count, MAX_LOADED)
      end
      local loaded = names_of(found, 1, count)
      smith.load_tools(loaded)
      local lines = { #loaded > 0 and "You can now call: " .. table.concat(loaded, ", ") or "No tool matches." }
      local rest = #loaded > 0 and found or tools
      local others = names_of(rest, #loaded + 1, #loaded + MAX_NAMED)
      if #others > 0 then
        lines[2] = ("Not loaded (%d): %s"):format(#rest - #loaded, table.concat(others, ", "))
      end
      lines[#lines + 1] = problems
      return table.concat(lines, "\n")
    end,
  }
end
