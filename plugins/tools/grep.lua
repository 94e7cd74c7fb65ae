local output = require("tools.output")

local DEFAULT_LIMIT = 100

---Formats matches as grep does: `path:line: text`, and `path-line- text` for context.
---@param matches smith.FoundLine[]
---@return string[]
local function format_matches(matches)
  local lines = {}
  for _, match in ipairs(matches) do
    local path, before = match.path, match.before or {}
    for i, text in ipairs(before) do
      lines[#lines + 1] = ("%s-%d- %s"):format(path, match.line - #before + i - 1, text)
    end
    lines[#lines + 1] = ("%s:%d: %s"):format(path, match.line, match.text)
    for i, text in ipairs(match.after or {}) do
      lines[#lines + 1] = ("%s-%d- %s"):format(path, match.line + i, text)
    end
  end
  return lines
end

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "grep",
    description = "Search file contents for a regex (RE2), line by line. Skips ignored and binary files.",
    parameters = {
      type = "object",
      properties = {
        pattern = { type = "string" },
        path = { type = "string", description = "File or directory" },
        glob = { type = "string", description = "Only these files, such as *.{ts,js}" },
        ignoreCase = { type = "boolean" },
        literal = { type = "boolean" },
        context = { type = "integer", description = "Lines around each match" },
        limit = { type = "integer", description = "Default 100" },
        maxDepth = { type = "integer" },
      },
      required = { "pattern" },
    },
    read_only = true,
    execute = function(args)
      local limit = output.limit(args.limit, DEFAULT_LIMIT)
      local found, err = smith.search.grep(args.pattern, {
        path = args.path,
        glob = args.glob,
        ignore_case = args.ignoreCase,
        literal = args.literal,
        context = args.context,
        limit = limit,
        max_depth = output.depth(args, true),
      })
      if not found then
        return require("tools.missing").retry(smith, "grep", args, err)
      end
      return output.listing(format_matches(found.matches), found, limit, "No matches.")
    end,
    render_result = output.render_listing("match", "matches"),
  }
end
