local output = require("tools.output")
local seen = require("tools.seen")

-- The model wrote the change, so it is shown only enough of the diff to see where it landed.
local SHOWN_DIFF_BYTES = 2000
local SHOWN_LINE_BYTES = 500

---Returns the start of a text, without ending inside a character.
---@param text string
---@param size integer
---@return string
local function head(text, size)
  if #text <= size then
    return text
  end
  return text:sub(1, size + 1):gsub("[^\128-\191]?[\128-\191]*$", "") .. "…"
end

---@param problem smith.FileProblem
---@param path string
---@return string
local function explain(problem, path)
  if problem.kind == "encoding" then
    return output.wrong_encoding(path)
  end
  local text = ("Nothing was changed: the oldText of edit %d "):format(problem.index)
  if problem.kind == "empty" then
    return text .. "is empty. To insert, replace a neighbouring line; to create a file, use write."
  elseif problem.kind == "overlapping" then
    return text .. ("overlaps that of edit %d. Merge the two."):format(problem.other)
  elseif problem.kind == "ambiguous" then
    local advice = "is ambiguous: %s has it at lines %s. Include more of the text around it, or set replaceAll."
    return text .. advice:format(path, table.concat(problem.lines, ", "))
  elseif not problem.nearest then
    return text .. ("was not found in %s, nor anything like it. Read the file again."):format(path)
  end
  local lines = { text .. ("was not found in %s. The nearest match is:"):format(path) }
  for i, line in ipairs(problem.nearest) do
    lines[i + 1] = ("%d: %s"):format(problem.nearest_line + i - 1, head(line, SHOWN_LINE_BYTES))
  end
  return table.concat(lines, "\n")
end

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "edit",
    description = "Replace text in a file. Each oldText must occur once in the original file, unless replaceAll, "
      .. "and not overlap another. All edits apply, or none.",
    parameters = {
      type = "object",
      properties = {
        path = { type = "string" },
        edits = {
          type = "array",
          items = {
            type = "object",
            properties = {
              oldText = { type = "string" },
              newText = { type = "string" },
              replaceAll = { type = "boolean" },
            },
            required = { "oldText", "newText" },
          },
        },
        replaceAll = { type = "boolean" },
      },
      required = { "path", "edits" },
    },
    execute = function(args)
      local edits = {}
      for i, edit in ipairs(args.edits) do
        local all = edit.replaceAll or edit.replaceAll == nil and args.replaceAll
        edits[i] = { old = edit.oldText, new = edit.newText, all = all }
      end
      if #edits == 0 then
        return nil, "edits is empty; give at least one {oldText, newText}"
      end
      local change, err = smith.fs.edit(args.path, edits, {
        explain = function(problem)
          return explain(problem, args.path)
        end,
      })
      if not change then
        return require("tools.missing").failure(smith, args.path, err)
      elseif change.hash == change.previous_hash then
        return nil, "Nothing was changed: the edits leave " .. args.path .. " as it is."
      end
      -- An edit does not show the model what others have changed, so a stale copy stays stale.
      if seen.get(smith, change.path) == change.previous_hash then
        seen.set(smith, change.path, change.hash)
      end
      local diff = change.diff and "\n" .. head(change.diff.numbered, SHOWN_DIFF_BYTES) or ""
      return output.changed(("Edited %s.%s"):format(args.path, diff), change)
    end,
  }
end
