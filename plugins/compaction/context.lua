-- /context: what fills the model's window.

local TOKEN_BYTES = 4
local MAX_ITEMS, MAX_RESULTS, MAX_CALL_BYTES = 12, 5, 60

local KINDS = {
  user = "prompts",
  assistant = "replies",
  tool_result = "tool results",
  compaction = "summary",
  branch_summary = "branch summaries",
  edit = false,
  custom = false,
}
local SECTIONS = { instructions = "smith's instructions", rules = "project instructions (AGENTS.md)" }

---@class context.Item
---@field name string
---@field tokens number

---@param text string
---@return integer
local function estimate(text)
  return math.ceil(#text / TOKEN_BYTES)
end

---@param a context.Item
---@param b context.Item
---@return boolean
local function larger(a, b)
  return a.tokens > b.tokens or a.tokens == b.tokens and a.name < b.name
end

---@param ctx smith.Context
---@return context.Item[]
local function sections(ctx)
  local items, rest = {}, #ctx.system_prompt()
  for i, section in ipairs(ctx.prompt_sections()) do
    items[i] = { name = SECTIONS[section.name] or section.name, tokens = estimate(section.text) }
    rest = rest - #section.text - #"\n\n"
  end
  if rest > 0 then
    items[#items + 1] = { name = "other, in the last request", tokens = math.ceil(rest / TOKEN_BYTES) }
  end
  return items
end

---@param smith smith
---@return context.Item[]
local function tools(smith)
  local items = {}
  for _, tool in ipairs(smith.get_all_tools()) do
    if tool.active then
      local definition = tool.description .. smith.json.encode(tool.parameters)
      items[#items + 1] = { name = tool.name, tokens = estimate(definition) }
    end
  end
  return items
end

---@param outline smith.EntryOutline[]
---@return context.Item[]
local function messages(outline)
  local items, by_kind = {}, {}
  for _, entry in ipairs(outline) do
    local kind = KINDS[entry.kind or entry.role]
    if kind == nil then
      kind = entry.type and "notes: " .. entry.type or "notes"
    end
    if kind then
      local item = by_kind[kind] or { count = 0, tokens = 0 }
      by_kind[kind], item.count, item.tokens = item, item.count + 1, item.tokens + entry.tokens
    end
  end
  for kind, item in pairs(by_kind) do
    items[#items + 1] = { name = ("%s (%d)"):format(kind, item.count), tokens = item.tokens }
  end
  return items
end

---Names the call that a result answers.
---@param ctx smith.Context
---@param outline smith.EntryOutline[]
---@param at integer
---@return string
local function describe_call(ctx, outline, at)
  local result, arguments = assert(ctx.entries(at, at)[1].message), ""
  while at > 1 and outline[at].role ~= "assistant" do
    at = at - 1
  end
  local reply = ctx.entries(at, at)[1].message
  for _, block in ipairs(reply and reply.content or {}) do
    if block.id == result.call_id then
      arguments = (block.text or ""):sub(1, 2 * MAX_CALL_BYTES):gsub("%s+", " ")
    end
  end
  if #arguments > MAX_CALL_BYTES then
    arguments = arguments:sub(1, MAX_CALL_BYTES):gsub("[\192-\255][\128-\191]*$", "") .. "…"
  end
  return ("%s %s"):format(result.tool_name, arguments)
end

---@param ctx smith.Context
---@param outline smith.EntryOutline[]
---@return context.Item[]
local function largest_results(ctx, outline)
  local items = {}
  for at, entry in ipairs(outline) do
    local last = items[MAX_RESULTS]
    if entry.role == "tool_result" and not entry.kind and (not last or entry.tokens > last.tokens) then
      items[math.min(#items + 1, MAX_RESULTS)] = { name = entry.id, tokens = entry.tokens, at = at }
      table.sort(items, larger)
    end
  end
  for _, item in ipairs(items) do
    item.name = describe_call(ctx, outline, item.at)
  end
  return items
end

---Adds a group's total and its largest items to lines, and returns the total.
---@param lines string[]
---@param heading string
---@param items context.Item[]
---@return number
local function group(lines, heading, items)
  if #items == 0 then
    return 0
  end
  table.sort(items, larger)
  local at, total, shown = #lines + 1, 0, 0
  lines[at] = ""
  for i, item in ipairs(items) do
    total = total + item.tokens
    if i <= MAX_ITEMS then
      lines[#lines + 1], shown = ("%8d    %s"):format(item.tokens, item.name), total
    end
  end
  if #items > MAX_ITEMS then
    lines[#lines + 1] = ("%8d    %d more"):format(total - shown, #items - MAX_ITEMS)
  end
  lines[at] = ("\n%8d  %s"):format(total, heading)
  return total
end

---@param smith smith
---@param ctx smith.Context
---@param threshold? number the size past which the context is compacted, if it ever is
---@return string
return function(smith, ctx, threshold)
  local usage, outline, lines = ctx.context_usage(), ctx.outline(), { "", "", "The parts are estimates, in tokens." }
  local estimated = group(lines, "System prompt", sections(ctx))
  estimated = estimated + group(lines, "Tools", tools(smith))
  estimated = estimated + group(lines, "Messages", messages(outline))
  group(lines, "Largest tool results, among the messages", largest_results(ctx, outline))

  -- A session counts its prompt and tools only from its first request.
  local tokens, window = outline[1] and usage.tokens or estimated, usage.context_window
  if window == 0 then
    lines[1], lines[2] = ("Context: %d tokens"):format(tokens), "The model's window is not known."
    return table.concat(lines, "\n")
  end
  lines[1] = ("Context: %d of %d tokens (%.0f%%)"):format(tokens, window, 100 * tokens / window)
  if not threshold then
    lines[2] = ("Room left: %d tokens. Automatic compaction is off."):format(math.max(window - tokens, 0))
  elseif tokens > threshold then
    lines[2] = "No room is left: the next request compacts first."
  else
    lines[2] = ("Room left before compaction: %d tokens"):format(math.floor(threshold - tokens))
  end
  return table.concat(lines, "\n")
end
