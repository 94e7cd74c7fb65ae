-- What the vcs tool does for each action.

---@type smith
local smith = require("smith")

-- As much as one read returns.
local MAX_BYTES = 50 * 1024

---@generic T
---@param items T[]?
---@param err string?
---@param spell fun(item: T): string
---@return string? text
---@return string? err
local function each(items, err, spell)
  local lines = {}
  for i, item in ipairs(items or {}) do
    lines[i] = spell(item):gsub("\n$", "")
  end
  return items and table.concat(lines, "\n"), err
end

---@param file smith.FileDiff|smith.FilePatch|smith.Revision
---@return string
local function patch(file)
  local note, patch = file.note or "", file.patch or ""
  return ("%s %s +%d -%d %s\n%s"):format(file.status, file.path, file.added, file.removed, note, patch)
end

---@param diff smith.Diff?
---@param err string?
local function patches(diff, err)
  if diff and #diff.files == 0 and #diff.caveats > 0 then
    return nil, diff.caveats[1]
  end
  return each(diff and diff.files, err, patch)
end

---@param time integer
---@return string
local function day(time)
  return smith.time.format(time):sub(1, 10)
end

---@type table<string, fun(args: table): string?, string?>
local actions = {}

function actions.status()
  local status, err = smith.vcs.repo.status()
  local text = each(status and status.files, nil, function(file)
    return file.status .. " " .. file.path .. (file.staged and " (staged)" or "")
  end)
  return status and ("%s: %s\n%s"):format(status.tool, status.branch, text), err
end

function actions.log(args)
  local commits, err = smith.vcs.repo.log { revision = args.revision, path = args.path, limit = args.limit }
  return each(commits, err, function(commit)
    local id = (commit.change or commit.id):sub(1, 12)
    return ("%s %s %s: %s"):format(id, day(commit.time), commit.author, commit.subject)
  end)
end

function actions.diff(args)
  local files, err = smith.vcs.repo.diff { revision = args.revision, path = args.path }
  return each(files, err, patch)
end

function actions.blame(args)
  local lines, err = smith.vcs.repo.blame { revision = args.revision, path = args.path }
  return each(lines, err, function(line)
    return ("%s %s %s %d: %s"):format(line.commit:sub(1, 12), day(line.time), line.author, line.line, line.text)
  end)
end

function actions.operations(args)
  local operations, err = smith.vcs.operations { limit = args.limit or 20 }
  return each(operations, err, function(op)
    return ("%s %s %s [%s]"):format(op.id, op.kind, op.target, table.concat(op.paths, " ", 1, math.min(#op.paths, 20)))
  end)
end

function actions.operation_diff(args)
  return patches(smith.vcs.diff { apply = { args.operation }, path = args.path })
end

function actions.interdiff(args)
  return patches(smith.vcs.interdiff({ args.operation }, { args.other }))
end

function actions.evolog(args)
  local revisions, err = smith.vcs.evolog(args.path or ".", args.limit)
  return each(revisions, err, function(revision)
    return (revision.operations[1] or "outside smith") .. ": " .. patch(revision)
  end)
end

function actions.file(args)
  local data, err = smith.vcs.file(args.operation, args.path)
  return data and data:find("%z") and ("(binary, %d bytes)"):format(#data) or data, err
end

local needs = { operation_diff = { "operation" }, interdiff = { "operation", "other" }, file = { "operation", "path" } }

---@param args table
---@return string? text
---@return string? err
return function(args)
  for _, name in ipairs(needs[args.action] or {}) do
    if not args[name] then
      return nil, ("%s needs %s"):format(args.action, name)
    end
  end
  local text, err = actions[args.action](args)
  if not text then
    return nil, err
  end
  local first, start = args.offset or 1, 1
  for _ = 2, math.min(first, #text + 2) do
    start = (text:find("\n", start, true) or #text) + 1
  end
  local page = text:sub(start, start + MAX_BYTES - 1)
  if start + MAX_BYTES <= #text then
    page = page:match("^.*\n") or page .. "\n"
    page = ("%s[More follows; use offset %d]"):format(page, first + select(2, page:gsub("\n", "")))
  end
  return page ~= "" and page or "(nothing)"
end
