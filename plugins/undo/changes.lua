-- What a command or a turn changed, for the terminal UI's cards and last lines.
-- No session holds these entries: a frontend asks with one that lists the operations.

---@type smith
local smith = require("smith")

local changes = {}

-- With more paths than this the lines are not counted, which would take too long.
local MAX_COMPARED = 200
-- How many files a card lists until it is expanded.
local FOLD = 8

local GIT_STATE = "git's state"

---@param path string
---@return string? rest the path from a git directory, if it is in one
local function in_git(path)
  return ("/" .. path):match("/%.git/(.+)$")
end

---@param entry smith.Entry
---@return { path: string, status: string, added: integer?, removed: integer? }[] files
---@return boolean uncertain
local function changed(entry)
  local files, seen = {}, {}
  for _, operation in ipairs(smith.vcs.operations { ids = entry.operations } or {}) do
    for _, path in ipairs(operation.paths) do
      files[#files + 1] = not seen[path] and { path = path, status = "changed" } or nil
      seen[path] = true
    end
  end
  local diff = #files <= MAX_COMPARED and smith.vcs.diff { apply = entry.operations }
  if diff then
    return diff.files, #diff.caveats > 0
  end
  return files, false
end

---@param label string
---@param added integer?
---@param removed integer?
---@return table
local function with_lines(label, added, removed)
  local parts = { { text = label, style = "muted" } }
  if added and added + removed > 0 then
    parts[2] = { text = " +" .. added, style = "success" }
    parts[3] = { text = " -" .. removed, style = "error" }
  end
  return { type = "text", children = parts }
end

---Lists the files, one a line.
---@param entry smith.Entry
---@return table?
function changes.list(entry)
  local files, lines, refs = {}, {}, false
  for _, file in ipairs((changed(entry))) do
    -- A commit rewrites several files that mean little by name. Git's config and hooks can run programs.
    local rest = in_git(file.path)
    if rest and not rest:find("config") and not rest:find("hooks/") then
      refs = true
    else
      files[#files + 1] = file
    end
  end
  for i = 1, math.min(#files, MAX_COMPARED) do
    local file = files[i]
    lines[i] = with_lines(file.status .. " " .. file.path:gsub("%c", "?"), file.added, file.removed)
  end
  if #files > #lines then
    lines[#lines + 1] = with_lines(("and %d more"):format(#files - #lines))
  end
  lines[#lines + 1] = refs and with_lines("changed " .. GIT_STATE) or nil
  return lines[1] and { type = "column", children = lines, fold = FOLD }
end

---Counts the project's files and their lines. A single file is named, which makes it a link.
---@param entry smith.Entry
---@return table?
function changes.total(entry)
  local all, uncertain = changed(entry)
  local files, folders = {}, {}
  for _, file in ipairs(all) do
    if not in_git(file.path) then
      table.insert(file.path:sub(-1) == "/" and folders or files, file)
    end
  end
  -- A folder, such as the cache that a test run fills, is not counted as a file.
  if #files == 0 and #folders > 0 and not uncertain then
    return with_lines(#folders == 1 and folders[1].path:gsub("%c", "?") or #folders .. " folders")
  elseif #files == 0 then
    return uncertain and with_lines("changes unknown") or all[1] and with_lines(GIT_STATE)
  end
  local added, removed = 0, 0
  for _, file in ipairs(files) do
    added, removed = added + (file.added or 0), removed + (file.removed or 0)
  end
  if #files == 1 and not uncertain then
    return with_lines((files[1].path:gsub("%c", "?")), added, removed)
  end
  local count = #files .. (#files == 1 and " file" or " files")
  return with_lines(uncertain and "at least " .. count or count, added, removed)
end

return changes
