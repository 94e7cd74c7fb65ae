local output = require("tools.output")

local DEFAULT_LIMIT = 1000

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "find",
    description = "Find files and directories by glob, such as *.go or src/**/*.test.ts. Skips ignored files.",
    parameters = {
      type = "object",
      properties = {
        pattern = { type = "string" },
        path = { type = "string" },
        limit = { type = "integer", description = "Default 1000" },
        maxDepth = { type = "integer" },
      },
      required = { "pattern" },
    },
    read_only = true,
    execute = function(args)
      local limit = output.limit(args.limit, DEFAULT_LIMIT)
      local query = { path = args.path, glob = args.pattern, limit = limit, max_depth = output.depth(args, true) }
      local found, err = smith.search.find(query)
      if not found then
        return require("tools.missing").retry(smith, "find", args, err)
      end
      return output.listing(found.paths, found, limit, "No files match.")
    end,
    render_result = output.render_listing("path"),
  }
end
