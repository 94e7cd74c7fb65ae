-- The steps of a branch: the calls and commands that changed files.

---@type smith
local smith = require("smith")

local PAGE = 500

---@class bisect.Step
---@field entry string
---@field operations string[]
---@field paths string[] what it changed
---@field call string the tool and what it acted on
---@field prompt string

---@param ctx smith.Context
---@return smith.Entry[] oldest first
local function branch(ctx)
  local pages, from = {}, nil
  repeat
    local page = assert(ctx.branch { from = from, limit = PAGE })
    table.insert(pages, 1, page)
    from = page[1] and page[1].parent
  until not from or from == "root"
  local entries = {}
  for _, page in ipairs(pages) do
    for _, entry in ipairs(page) do
      entries[#entries + 1] = (entry.operations or not entry.kind and entry.message) and entry or nil
    end
  end
  return entries
end

---@param message smith.Message
---@return string
local function text_of(message)
  local texts = {}
  for _, block in ipairs(message.content or {}) do
    texts[#texts + 1] = block.text
  end
  return table.concat(texts)
end

---@param ctx smith.Context
---@return bisect.Step[]? steps oldest first
---@return string? err
return function(ctx)
  local entries, ids = branch(ctx), {}
  for _, entry in ipairs(entries) do
    for _, id in ipairs(entry.operations or {}) do
      ids[#ids + 1] = id
    end
  end
  if #ids == 0 then
    return {}
  end
  local operations, err = smith.vcs.operations { ids = ids }
  if not operations then
    return nil, err
  elseif #operations == 0 then
    return nil, "the undo log no longer has this session's changes, so its steps cannot be brought back"
  end
  local changing = {}
  for _, operation in ipairs(operations) do
    if #operation.paths > 0 then
      for id in pairs { [operation.id] = true, [operation.job or operation.id] = true } do
        changing[id] = changing[id] or {}
        table.insert(changing[id], operation)
      end
    end
  end
  local steps, prompt = {}, ""
  for _, entry in ipairs(entries) do
    local message, first, paths = entry.message, nil, {}
    if not entry.kind and message and message.role == "user" then
      prompt = text_of(message)
    end
    for _, id in ipairs(entry.operations or {}) do
      for _, operation in ipairs(changing[id] or {}) do
        first = first or operation
        for _, path in ipairs(operation.paths) do
          paths[#paths + 1] = path
        end
      end
    end
    if first then
      local tool = message and message.tool_name
      steps[#steps + 1] = {
        entry = entry.id,
        operations = entry.operations,
        paths = paths,
        call = (tool and tool .. " " or "") .. first.target,
        prompt = tool and prompt or "(none; you ran it)",
      }
    end
  end
  return steps
end
