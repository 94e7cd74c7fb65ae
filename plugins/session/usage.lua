-- /usage: what was spent, by model and by session, and why the cache missed.

local MINUTE = 60 * 1000
-- Providers cache in blocks, so a request may read a little less than the one before it held.
local MISS_TOKENS, MISS_SHARE = 1024, 0.1
local MAX_MISSES, MAX_SESSIONS = 50, 10

local COUNTS = { "input", "output", "cache_read", "cache_write", "cost" }

-- A change that always costs the cache comes before one that some wires survive.
local CAUSES = {
  { "thinking", "thinking level changed" },
  { "images", "images were dropped" },
  { "message", "an earlier message was edited" },
  { "branch", "moved to another branch" },
  { "tools", "tools changed" },
  { "prompt", "system prompt changed" },
  { "plugin", "a plugin rewrote the request" },
}

---@class usage.Row
---@field name string
---@field requests integer
---@field [string] number

---@param name string
---@return usage.Row
local function new_row(name)
  return { name = name, requests = 0, input = 0, output = 0, cache_read = 0, cache_write = 0, cost = 0 }
end

---@param row usage.Row
---@param usage table
---@param sign? integer
local function add(row, usage, sign)
  for _, key in ipairs(COUNTS) do
    row[key] = row[key] + usage[key] * (sign or 1)
  end
end

---@param usage smith.Usage
---@return integer
local function prompt_tokens(usage)
  return usage.input + usage.cache_read + usage.cache_write
end

---@param before smith.RequestUsage
---@param request smith.RequestUsage
---@param lifetime integer of the cache, in milliseconds
---@return string
local function cause(before, request, lifetime)
  local changed, pause = {}, request.time - before.time
  for _, change in ipairs(request.changed or {}) do
    changed[change] = true
  end
  if request.model ~= before.model then
    return "model changed to " .. request.model
  elseif changed.compaction then
    return "compaction"
  elseif pause > lifetime then
    return ("expired after a pause of %d min"):format(math.floor(pause / MINUTE))
  end
  for _, known in ipairs(CAUSES) do
    if changed[known[1]] then
      return known[2]
    end
  end
  return "unknown"
end

---Adds the requests that read much less from the cache than the one before had sent.
---@param misses table[]
---@param session smith.Spending
---@param name string
---@param caches table<string, boolean> the models that have used a cache
local function find_misses(misses, session, name, caches)
  local lifetime = 5 * MINUTE
  for i = 2, #session.requests do
    local before, request = session.requests[i - 1], session.requests[i]
    if before.usage.cache_write > 0 then
      lifetime = (before.usage.cache_write_long and 60 or 5) * MINUTE
    end
    local shared = math.min(prompt_tokens(before.usage), prompt_tokens(request.usage))
    local lost = shared - request.usage.cache_read
    if lost > MISS_TOKENS and lost > shared * MISS_SHARE and (caches[request.model] or caches[before.model]) then
      local why = cause(before, request, lifetime)
      misses[#misses + 1] = { time = request.time, tokens = lost, session = name, number = i, cause = why }
    end
  end
end

---Returns what a session spent outside its conversation and its sub-agents.
---@param sessions smith.Spending[] each followed by its sub-agents
---@param at integer
---@param conversation usage.Row
---@return usage.Row
local function remainder(sessions, at, conversation)
  local rest = new_row("")
  add(rest, sessions[at].usage)
  add(rest, conversation, -1)
  for i = at + 1, #sessions do
    if sessions[i].depth <= sessions[at].depth then
      break
    elseif sessions[i].depth == sessions[at].depth + 1 then
      add(rest, sessions[i].usage, -1)
    end
  end
  for _, key in ipairs(COUNTS) do
    rest[key] = math.max(rest[key], 0) -- a sub-agent that still runs is not yet in its parent's total
  end
  return rest
end

---@param sessions smith.Spending[]
---@return usage.Row[] by_model
---@return usage.Row[] by_session
local function tally(sessions)
  local by_model, by_session, models, other = {}, {}, {}, new_row("summaries and plugins")
  for at, session in ipairs(sessions) do
    local name = at == 1 and "this session" or ("%s %s"):format(session.name or "sub-agent", session.id:sub(1, 8))
    local row = new_row(("  "):rep(session.depth) .. name)
    for _, request in ipairs(session.requests) do
      local model = models[request.model] or new_row(request.model)
      if model.requests == 0 then
        models[request.model], by_model[#by_model + 1] = model, model
      end
      model.requests = model.requests + 1
      add(model, request.usage)
      add(row, request.usage)
    end
    local rest = remainder(sessions, at, row)
    add(other, rest)
    add(row, rest)
    row.requests, by_session[at] = #session.requests, row
  end
  if other.input + other.output > 0 then
    by_model[#by_model + 1] = other
  end
  return by_model, by_session
end

---@param heading string
---@param rows usage.Row[]
---@return string
local function draw(heading, rows)
  local total, width = new_row("total"), #heading
  for _, row in ipairs(rows) do
    add(total, row)
    total.requests, width = total.requests + row.requests, math.max(width, #row.name)
  end
  ---@param name string
  ---@param ... string|number
  ---@return string
  local function line(name, ...)
    return name .. (" "):rep(width - #name) .. (" %8s %9s %8s %10s %11s %9s"):format(...)
  end
  local lines = { line(heading, "Requests", "Input", "Output", "Cache read", "Cache write", "Cost") }
  for i = 1, #rows > 1 and #rows + 1 or 1 do
    local row = rows[i] or total
    local cells = { row.requests > 0 and tostring(row.requests) or "" }
    for _, key in ipairs(COUNTS) do
      cells[#cells + 1] = (key == "cost" and "$%.4f" or "%d"):format(row[key])
    end
    lines[#lines + 1] = line(row.name, unpack(cells))
  end
  return table.concat(lines, "\n")
end

---@param smith smith
---@param time integer
---@return string
local function date(smith, time)
  return (smith.time.format(time):sub(1, 16):gsub("T", " "))
end

---@param smith smith
---@param sessions smith.Spending[]
---@param by_model usage.Row[]
---@param by_session usage.Row[]
---@return string
local function describe_misses(smith, sessions, by_model, by_session)
  local misses, caches, tokens = {}, {}, 0
  for _, model in ipairs(by_model) do
    caches[model.name] = model.cache_read + model.cache_write > 0 or nil
  end
  if not next(caches) then
    return "Cache: the provider has reported no use of one."
  end
  for at, session in ipairs(sessions) do
    find_misses(misses, session, at > 1 and " of " .. by_session[at].name:gsub("^ +", "") or "", caches)
  end
  if #misses == 0 then
    return "Cache misses: none."
  end
  table.sort(misses, function(a, b)
    return a.time < b.time or a.time == b.time and a.number < b.number
  end)
  local lines = { "" }
  for i, miss in ipairs(misses) do
    tokens = tokens + miss.tokens
    if i > #misses - MAX_MISSES then
      local which = ("%s  request %d%s"):format(date(smith, miss.time), miss.number, miss.session)
      lines[#lines + 1] = ("  %s, %d tokens: %s"):format(which, miss.tokens, miss.cause)
    end
  end
  local shown = #misses > MAX_MISSES and ("; the last %d"):format(MAX_MISSES) or ""
  lines[1] = ("Cache misses: %d, with %d tokens paid for again%s"):format(#misses, tokens, shown)
  return table.concat(lines, "\n")
end

---@param smith smith
---@param ctx smith.Context
---@return string?
local function describe_recent(smith, ctx)
  local lines, own = { "Other recent sessions here" }, ctx.session()
  for _, info in ipairs(ctx.sessions(MAX_SESSIONS + 1) or {}) do
    if info.id ~= own.id and info.path ~= own.path and not info.damage and #lines <= MAX_SESSIONS then
      local title = (info.name or info.title or "") .. (info.fork_of and " (a fork, with what it copied)" or "")
      local cost = ("$%.4f"):format(info.cost or 0)
      lines[#lines + 1] = ("  %s  %s %9s  %s"):format(date(smith, info.modified), info.id, cost, title)
    end
  end
  return lines[2] and table.concat(lines, "\n")
end

---@param smith smith
---@param ctx smith.Context
---@return string? text
---@return string? err
return function(smith, ctx)
  local sessions, err = ctx.spending()
  if not sessions then
    return nil, err
  end
  local by_model, by_session = tally(sessions)
  local parts = { "This session has spent nothing yet." }
  if by_model[1] then
    parts = { draw("Model", by_model) }
    parts[2] = by_session[2] and draw("Session", by_session) or nil
    parts[#parts + 1] = describe_misses(smith, sessions, by_model, by_session)
  end
  parts[#parts + 1] = describe_recent(smith, ctx)
  return table.concat(parts, "\n\n")
end
