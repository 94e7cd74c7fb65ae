-- What /worktree and the worktree tool do.

---@type smith
local smith = require("smith")

local M = {}

local USAGE = "usage: /worktree [diff NAME | merge NAME | remove [--force] NAME]"
-- More paths than this are only counted.
local MAX_PATHS = 40
-- The model gets as much of a diff as one read returns.
local MAX_BYTES = 50 * 1024

---@generic T
---@param items T[]
---@param spell fun(item: T): string
---@return string
local function indented(items, spell)
  local lines = {}
  for i = 1, math.min(#items, MAX_PATHS) do
    lines[i] = "\n  " .. spell(items[i]):gsub("%c", "?")
  end
  return table.concat(lines) .. (#items > MAX_PATHS and ("\n  and %d more"):format(#items - MAX_PATHS) or "")
end

---@param file smith.MergedPath
---@return string
local function merged_path(file)
  return file.reason and file.path .. ": " .. file.reason or ("%-8s %s"):format(file.status, file.path)
end

---@class worktree.Request
---@field name string
---@field force? boolean
---@field by_user? boolean

---@type table<string, fun(request: worktree.Request, ctx: smith.Context): string?, string?>
local actions = {}

function actions.list()
  local trees, err = smith.trees.list()
  if not trees then
    return nil, err
  end
  local lines = {}
  for i, tree in ipairs(trees) do
    local work = tree.problem or #tree.unmerged > 0 and #tree.unmerged .. " unmerged" or "nothing to merge"
    work = tree.in_use and work .. ", in use" or work
    lines[i] = table.concat({ tree.name, tree.branch or "-", work, tree.root }, "  ")
  end
  return #lines > 0 and table.concat(lines, "\n") or "This project has no trees; `smith --worktree NAME` makes one."
end

function actions.diff(request)
  local diff, err = smith.trees.diff(request.name)
  if not diff then
    return nil, err
  end
  local lines = {}
  for _, file in ipairs(diff.files) do
    local note = file.note and " (" .. file.note .. ")" or ""
    local path = file.path:gsub("%c", "?")
    lines[#lines + 1] = ("%s %s +%d -%d%s"):format(file.status, path, file.added, file.removed, note)
    lines[#lines + 1] = file.patch and file.patch:sub(1, -2)
  end
  return #lines > 0 and table.concat(lines, "\n") or "No file was changed."
end

function actions.merge(request, ctx)
  if request.by_user and not ctx.is_idle() then
    return nil, "the agent is working; wait for it or abort it first"
  end
  local command = request.by_user and "/worktree merge " .. request.name or nil
  local result, err = smith.trees.merge(request.name, command)
  if not result then
    return nil, err
  elseif #result.conflicts > 0 then
    local text = "%s was not merged, and no file was changed. Conflicts:%s\nMake both sides agree, and merge again."
    return nil, text:format(request.name, indented(result.conflicts, merged_path))
  elseif not result.operation then
    return request.name .. " has nothing to merge."
  end
  local text = ("Merged the tree %s:%s"):format(request.name, indented(result.files, merged_path))
  if request.by_user then
    smith.send_message {
      type = "merge",
      hidden = true,
      operations = result.cut_off[1] and result.cut_off,
      content = "The user changed files. " .. text .. "\nRead a file again before you change it.",
    }
    text = text .. "\n/undo takes this back."
  end
  if #result.failed > 0 then
    return nil, text .. "\nBut these could not be written; merge again:" .. indented(result.failed, merged_path)
  end
  return text
end

function actions.remove(request, ctx)
  local result, err = smith.trees.remove(request.name, request.force)
  if result and not result.removed then
    local work = ("%s has work that is not merged:%s"):format(request.name, indented(result.unmerged, tostring))
    if not (ctx.has_ui() and smith.ui.confirm { title = "Remove the tree, and lose its work?", message = work }) then
      local advice = request.by_user and "Merge it first, or add --force to lose it." or "Only the user can discard it."
      return nil, work .. "\n" .. advice
    end
    result, err = smith.trees.remove(request.name, true)
  end
  if not result then
    return nil, err
  end
  local branch = result.kept_branch and (" Its commits stay on the branch %s."):format(result.kept_branch) or ""
  return ("Removed the tree %s.%s"):format(request.name, branch)
end

---@param line string
---@param ctx smith.Context
function M.command(line, ctx)
  local words, force = {}, false
  for word in line:gmatch("%S+") do
    force = force or word == "--force"
    words[#words + 1] = word ~= "--force" and word or nil
  end
  local action = words[1] or "list"
  if not actions[action] or (action == "list") ~= (#words < 2) or #words > 2 or force and action ~= "remove" then
    return nil, USAGE
  end
  local text, err = actions[action]({ name = words[2], force = force, by_user = true }, ctx)
  if err and err:find("\n") then -- an error is shown as one line
    ctx.fail(err)
    return ""
  end
  return text, err
end

---@param args { action: string, name: string? }
---@param ctx smith.Context
function M.tool(args, ctx)
  if args.action ~= "list" and not args.name then
    return nil, args.action .. " needs the name of a tree"
  end
  local text, err = actions[args.action]({ name = args.name }, ctx)
  if text and #text > MAX_BYTES then
    text = (text:sub(1, MAX_BYTES):match("^.*\n") or "") .. "[The rest is too long to show.]"
  end
  return text, err
end

---@param typed string
---@return string[]
function M.complete(typed)
  local choices = {}
  for _, tree in ipairs(smith.trees.list(true) or {}) do
    for _, action in ipairs { "diff", "merge", "remove" } do
      local choice = action .. " " .. tree.name
      choices[#choices + 1] = choice:sub(1, #typed) == typed and choice or nil
    end
  end
  return choices
end

return M
