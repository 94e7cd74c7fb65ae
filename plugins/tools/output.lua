-- How the file tools format and limit their results.

local output = {}

output.MAX_LINES = 2000
output.MAX_BYTES = 50 * 1024

-- A larger diff is of no use to a reader, and would bloat the session.
local MAX_DIFF_BYTES = 256 * 1024

---Returns "1 line", "2 lines" and so on.
---@param count integer
---@param noun string
---@param plural? string
---@return string
function output.count(count, noun, plural)
  return ("%d %s"):format(count, count == 1 and noun or plural or noun .. "s")
end

---Puts notes in brackets under a text.
---@param text string
---@param notes string[]
---@return string
function output.with_notes(text, notes)
  if #notes == 0 then
    return text
  end
  return text .. (text:sub(-1) == "\n" and "\n[" or "\n\n[") .. table.concat(notes, " ") .. "]"
end

---Returns how many results to ask for. Any more than fit the output would be wasted.
---@param given? integer
---@param default integer
---@return integer
function output.limit(given, default)
  return math.min(given ~= 0 and given or default, output.MAX_LINES + 1)
end

---Returns how many levels a search visits, or nil for all.
---@param args { maxDepth: integer?, recursive: boolean? }
---@param recursive boolean the default
---@return integer?
function output.depth(args, recursive)
  if args.recursive ~= nil then
    recursive = args.recursive
  end
  if args.maxDepth and args.maxDepth ~= 0 then
    return args.maxDepth
  end
  return not recursive and 1 or nil
end

-- The reasons to skip a path, in the order of their notes. The usual ones are reported only on request.
local OMISSIONS = {
  { field = "symlinks", noun = "symlink", advice = " To search one, give it as path." },
  { field = "denied", noun = "protected path" },
  { field = "unreadable", noun = "unreadable path" },
  { field = "ignored", noun = "ignored path", advice = " To look in one, give it as path.", usual = true },
  { field = "binary", noun = "binary file", usual = true },
}

---Adds a note for each reason that a search skipped something.
---@param notes string[]
---@param omissions smith.Omissions
---@param all boolean
local function note_omissions(notes, omissions, all)
  for _, reason in ipairs(OMISSIONS) do
    local omitted = omissions[reason.field]
    if omitted.count > 0 and (all or not reason.usual) then
      local names = table.concat(omitted.paths, ", "):gsub("\n", "\\n")
      local more = omitted.count > #omitted.paths and ", …" or ""
      local count = output.count(omitted.count, reason.noun)
      notes[#notes + 1] = ("Skipped %s (%s%s).%s"):format(count, names, more, reason.advice or "")
    end
  end
end

---Formats the result of a search, within the limits on output.
---@param lines string[]
---@param found smith.FoundPaths|smith.FoundLines
---@param limit integer
---@param nothing string what to say if there are no lines
---@param name_ignored? boolean name ignored paths even if there are lines
---@return table
function output.listing(lines, found, limit, nothing, name_ignored)
  local kept, size = 0, 0
  while kept < #lines and kept < output.MAX_LINES and size + #lines[kept + 1] < output.MAX_BYTES do
    kept = kept + 1
    if lines[kept]:find("\n", 1, true) then -- in a file's name
      lines[kept] = lines[kept]:gsub("\n", "\\n")
    end
    size = size + #lines[kept] + 1
  end
  local notes = {}
  if kept < #lines then
    notes[1] = ("Cut after %d lines to limit the output. Narrow the search."):format(kept)
  elseif found.more then
    notes[1] = ("Only the first %d are shown. Narrow the search, or raise limit."):format(limit)
  end
  if not found.more then
    note_omissions(notes, found.omitted, name_ignored or #lines == 0)
  end
  return {
    content = output.with_notes(#lines == 0 and nothing or table.concat(lines, "\n", 1, kept), notes),
    details = { count = #(found.matches or found.paths), more = found.more or nil },
  }
end

---Returns the result of a tool that has changed files.
---@param text string
---@param ... smith.FileChange
---@return table
function output.changed(text, ...)
  local several, links, patches, numbered, details = select("#", ...) > 1, 0, {}, {}, nil
  for _, change in ipairs { ... } do
    local diff = change.diff
    links = links + (change.other_links or 0)
    if diff and diff.patch ~= "" then
      details = details or { firstChangedLine = diff.first_changed_line }
      patches[#patches + 1] = diff.patch
      local heading = several and (" %s:\n"):format(diff.patch:match("^%-%-%- ([^\n]*)")) or ""
      numbered[#numbered + 1] = heading .. diff.numbered
    end
  end
  local patch = table.concat(patches)
  if details and #patch <= MAX_DIFF_BYTES then
    details.diff, details.patch = table.concat(numbered, "\n"), patch
  end
  local note = links > 0 and ("The old content remains under %s."):format(output.count(links, "other hard link")) or nil
  return { content = output.with_notes(text, { note }), details = details }
end

---Returns a renderer that folds a listing into its count.
---@param noun string
---@param plural? string
---@return fun(result: smith.ShownResult): table?
function output.render_listing(noun, plural)
  return function(result)
    local details = result.details
    if result.is_error or not details or not details.count then
      return nil
    end
    local summary = (details.more and "over " or "") .. output.count(details.count, noun, plural)
    return { type = "text", text = result.content, style = "muted", summary = summary }
  end
end

-- The next step after a failure, by what its message says.
local ADVICE = {
  { " does not exist", "Use find to look for it." },
  { " is a directory", "Use ls to list it." },
  { " is a binary file", "Use bash for it." },
  { " is larger than ", "Use bash for it." },
  { " by another program", "Read it and try again." },
}

---Returns a tool's failure, with the next step if there is a known one.
---@param message string?
---@return nil
---@return string?
function output.failure(message)
  for _, advice in ipairs(ADVICE) do
    if message and not message:find("Nothing was", 1, true) and message:find(advice[1], 1, true) then
      return nil, message .. ". " .. advice[2]
    end
  end
  return nil, message
end

---Returns the error for text that a file's encoding may not hold.
---@param path string
---@return string
function output.wrong_encoding(path)
  return path .. " is not UTF-8, so only ASCII can be put into it safely. Nothing was changed. "
    .. "Edit around the other characters, or convert the file with iconv."
end

return output
