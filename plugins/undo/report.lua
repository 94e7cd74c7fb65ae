-- Restores and diffs in words.

local report = {}

-- More paths than this under one heading are only counted.
local MAX_PATHS = 40

---Makes text fit on one short line.
---@param text string
---@param width? integer
---@return string
function report.excerpt(text, width)
  text = text:sub(1, 1000):gsub("[%s%c]+", " ")
  local cut = utf8.len(text) and utf8.offset(text, (width or 60) + 1) or (width or 60) + 1
  return cut <= #text and text:sub(1, cut - 1) .. "…" or text
end

---@param path string
---@return string
local function printable(path)
  return (path:gsub("%c", "?"))
end

---@param lines string[]
---@param heading string
---@param items string[]
local function section(lines, heading, items)
  if #items > 0 then
    lines[#lines + 1] = heading
  end
  for i = 1, math.min(#items, MAX_PATHS) do
    lines[#lines + 1] = "  " .. printable(items[i])
  end
  if #items > MAX_PATHS then
    lines[#lines + 1] = ("  and %d more"):format(#items - MAX_PATHS)
  end
end

---@param result smith.Restored
---@return boolean whole nothing was left, and nothing is unknown
function report.whole(result)
  for _, file in ipairs(result.files) do
    if file.reason then
      return false
    end
  end
  return #result.caveats == 0
end

---Lists the paths that a restore left as they were.
---@param result smith.Restored
---@return string?
function report.left(result)
  local left, lines = {}, {}
  for _, file in ipairs(result.files) do
    left[#left + 1] = file.reason and file.path .. ": " .. file.reason
  end
  section(lines, "These of its changes remain:", left)
  return lines[1] and table.concat(lines, "\n")
end

---Makes a partial restore a failure, so that a script sees it in the exit code.
---@param ctx smith.Context
---@param whole boolean
---@param text string
---@return string output
function report.outcome(ctx, whole, text)
  if whole then
    return text
  end
  ctx.fail(text)
  return ""
end

---Lists what a restore did, and what it could not.
---@param result smith.Restored
---@param again string the way to force it
---@return string
function report.restored(result, again)
  local done, presumed, conflicts, left = {}, {}, {}, {}
  for _, file in ipairs(result.files) do
    if file.reason then
      table.insert(file.action == "conflict" and conflicts or left, file.path .. ": " .. file.reason)
    else
      table.insert(file.presumed and presumed or done, ("%-8s %s"):format(file.action, file.path))
    end
  end
  local lines = {}
  section(lines, "Files:", done)
  section(lines, "Files that changed while a command ran:", presumed)
  lines[1] = lines[1] or "No file was changed."
  section(lines, "Changed, and left as they are since they can be made again:", result.rebuildable)
  section(lines, "Conflicts, left as they are (" .. again .. " overwrites them, and keeps a copy):", conflicts)
  section(lines, "Could not be restored:", left)
  section(lines, "Not known in full, so perhaps not restored:", result.caveats)
  return table.concat(lines, "\n")
end

---@param diff smith.Diff
---@return string
function report.stat(diff)
  local added, removed = 0, 0
  for _, file in ipairs(diff.files) do
    added, removed = added + file.added, removed + file.removed
  end
  if #diff.files == 0 then
    return #diff.caveats > 0 and "changes unknown" or "no change"
  end
  local subject = #diff.files == 1 and printable(diff.files[1].path) or #diff.files .. " paths"
  return ("%s +%d -%d"):format(subject, added, removed)
end

---@param file smith.FileDiff
---@return string
function report.file(file)
  local note = file.note and " (" .. file.note .. ")" or ""
  return ("%s %s +%d -%d%s"):format(file.status, printable(file.path), file.added, file.removed, note)
end

---@param diff smith.Diff
---@return string
function report.patch(diff)
  local lines = {}
  for _, file in ipairs(diff.files) do
    lines[#lines + 1] = report.file(file)
    lines[#lines + 1] = file.patch and file.patch:sub(1, -2)
  end
  lines[1] = lines[1] or #diff.caveats > 0 and "No change is known." or "No file was changed."
  section(lines, "Not known in full:", diff.caveats)
  return table.concat(lines, "\n")
end

---The same as a component.
---@param diff smith.Diff
---@return table
function report.view(diff)
  local view = {}
  for _, file in ipairs(diff.files) do
    view[#view + 1] = { text = report.file(file), style = "bold" }
    view[#view + 1] = file.patch and { type = "diff", text = file.patch, path = file.path }
  end
  for _, caveat in ipairs(diff.caveats) do
    view[#view + 1] = { text = "Not known in full: " .. caveat, style = "warning" }
  end
  view[1] = view[1] or "No file was changed."
  return view
end

return report
