-- Turns a command line into a race, and finds the latest race in history.

---@type smith
local smith = require("smith")

local plan = {}

local USAGE = "usage: /race MODEL,MODEL [--from ENTRY] [--until 'COMMAND'] PROMPT"
-- Each attempt takes a copy of the project.
local MAX_ATTEMPTS = 16
local PAGE = 100

---@class race.Attempt
---@field name string
---@field model string
---@field thinking? string
---@field tree string

---All that it takes to run a race again after a crash.
---@class race.Race
---@field id string
---@field session string
---@field prompt string
---@field from string the entry that the attempts continue from
---@field revert? string[] the operations since then
---@field earlier? boolean it begins before the end of the conversation
---@field check? string
---@field attempts race.Attempt[]

---Goes through the branch from its end.
---@param ctx smith.Context
---@return fun(): smith.Entry?
local function backwards(ctx)
  local page, from = {}, nil
  return function()
    if #page == 0 and from ~= "root" then
      page = assert(ctx.branch { from = from, limit = PAGE })
      from = page[1] and page[1].parent or "root"
    end
    return table.remove(page)
  end
end

---@param ctx smith.Context
---@return race.Race? latest
---@return integer? picked the attempt that is merged, and not undone
function plan.latest(ctx)
  local picked
  for entry in backwards(ctx) do
    if entry.type == "race_pick" then
      picked = entry.data.attempt
    elseif entry.type == "race" then
      return entry.data.session == ctx.session().id and entry.data or nil, picked
    end
  end
end

---@param tree string
---@return string? id that of the race which made it, if one did
function plan.race_of(tree)
  return tree:match("^race%-(%w*%-%x%x%x%x%x%x)%-%d+$")
end

---Takes a word, or a text in quotes, from the start of a line.
---@param line string
---@return string word
---@return string rest
local function take(line)
  local _, word, rest = line:match("^(['\"])(.-)%1%s+(.*)$")
  if not word then
    word, rest = line:match("^(%S*)%s*(.*)$")
  end
  return word, rest
end

---@param line string
---@return table<string, string>? options with the models and the prompt
---@return string? err
local function parse(line)
  local options, rest = {}, (line:gsub("^(%S+,)%s+", "%1")) .. " "
  while rest ~= "" do
    local word, after = take(rest)
    if word == "--from" or word == "--until" then
      options[word:sub(3)], rest = take(after)
    elseif word == "--" then
      rest = after
      break
    elseif word:find("^%-%-%a") then
      return nil, ("/race has no option %s here; %s"):format(word, USAGE)
    elseif options.models and not options.models:find(",$") then
      break
    else
      options.models, rest = (options.models or "") .. word, after
    end
  end
  options.prompt = rest:match("^.*%S")
  return options
end

---@param ctx smith.Context
---@param id string
---@param list string
---@return race.Attempt[]? attempts
---@return string? err
local function find_attempts(ctx, id, list)
  local attempts, levels = {}, {}
  for _, level in ipairs(smith.get_thinking_levels()) do
    levels[level] = level
  end
  for written in list:gmatch("[^,]+") do
    local pattern, level = written:match("^(.+):(%a+)$")
    level = level and levels[level:lower()]
    local model, err = ctx.find_model(level and pattern or written)
    if not model then
      return nil, err
    end
    local n = #attempts + 1
    attempts[n] = {
      name = ("#%d %s%s"):format(n, model.id, level and ":" .. level or ""),
      model = model.provider .. "/" .. model.id,
      thinking = level,
      tree = ("race-%s-%d"):format(id, n),
    }
  end
  if #attempts < 2 or #attempts > MAX_ATTEMPTS then
    return nil, ("a race takes 2 to %d models, and one may be named twice; %s"):format(MAX_ATTEMPTS, USAGE)
  end
  return attempts
end

---Has a race begin after an entry or, if that is a prompt, in its place.
---@param ctx smith.Context
---@param race race.Race
---@param id string
---@return string? err
local function go_back(ctx, race, id)
  local revert, found = {}, id == "root"
  race.from = "root"
  for entry in backwards(ctx) do
    if entry.id == id then
      found, race.from = true, id
      if not entry.kind and entry.message and entry.message.role == "user" then
        local texts = {}
        for _, block in ipairs(entry.message.content) do
          texts[#texts + 1] = block.text
        end
        race.from, race.prompt = entry.parent or "root", race.prompt or table.concat(texts):match("^.*%S")
      end
      break
    end
    for _, operation in ipairs(entry.operations or {}) do
      revert[#revert + 1] = operation
    end
  end
  if not found then
    return ("%q is not an entry of this branch; `smith show --tree` lists them, and `--from ?` asks"):format(id)
  end
  race.earlier, race.revert = true, revert[1] and revert
  race.prompt = race.prompt or race.from ~= "root" and "Continue." or nil
end

---@param line string
---@param ctx smith.Context
---@return race.Race? race
---@return string? err
function plan.new(line, ctx)
  local options, err = parse(line)
  if not options then
    return nil, err
  elseif smith.settings.get("undo.enabled") == false then
    return nil, "a race needs undo to merge its winner; set undo.enabled to true"
  end
  local session = ctx.session()
  local id = ("%s-%06x"):format(session.id:gsub("%W", ""):sub(-4), smith.time.now() % 0x1000000)
  local attempts, problem = find_attempts(ctx, id, options.models or "")
  if not attempts then
    return nil, problem
  end
  local check = options["until"] or session.settings.check
  ---@type race.Race
  local race = {
    id = id,
    session = session.id,
    prompt = options.prompt,
    from = session.leaf or "root",
    check = check ~= "off" and check ~= "" and check or nil,
    attempts = attempts,
  }
  local from = options.from
  if from == "?" then
    from = smith.ui.select { title = "Race from which step?", entries = { branch = true } }
    err = not from and "no step was chosen" or nil
  end
  err = err or from and go_back(ctx, race, from) or nil
  if err or not race.prompt then
    return nil, err or ("the race has no prompt; " .. USAGE)
  end
  return race
end

return plan
