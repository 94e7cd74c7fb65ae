local output = require("tools.output")

local DEFAULT_LIMIT = 500

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "ls",
    description = "List a directory. Skips ignored files.",
    parameters = {
      type = "object",
      properties = {
        path = { type = "string" },
        limit = { type = "integer", description = "Default 500" },
        recursive = { type = "boolean" },
        maxDepth = { type = "integer" },
      },
    },
    read_only = true,
    execute = function(args)
      local limit = output.limit(args.limit, DEFAULT_LIMIT)
      local query = { path = args.path, limit = limit, max_depth = output.depth(args, false), relative = true }
      local found, err = smith.search.find(query)
      if not found then
        return require("tools.missing").retry(smith, "ls", args, err)
      end
      if #found.paths == 0 then
        -- A directory of build output would otherwise look empty.
        query.ignored = true
        found = smith.search.find(query) or found
        if #found.paths > 0 then
          local result = output.listing(found.paths, found, limit, "")
          result.content = "[All of these are ignored.]\n" .. result.content
          return result
        end
      end
      return output.listing(found.paths, found, limit, "The directory is empty.", true)
    end,
    render_result = output.render_listing("entry", "entries"),
  }
end
