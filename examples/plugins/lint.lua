-- Publishes the interface "linter", and tells the model what its implementations find
-- in each file that it writes. lint-whitespace.lua is one; either may load first.

local findings = {
  type = "array",
  items = {
    type = "object",
    properties = { line = { type = "integer" }, message = { type = "string" } },
    required = { "line", "message" },
  },
}

local file = {
  type = "object",
  properties = { path = { type = "string" }, text = { type = "string" } },
  required = { "path", "text" },
}

---@param smith smith
return function(smith)
  smith.interfaces.publish {
    name = "linter",
    version = 1,
    description = "Finds problems in the text of a file",
    methods = { check = { params = file, result = findings } },
  }

  smith.on("tool_result", function(event)
    if event.tool_name ~= "write" or event.is_error then return end
    local path, content = event.input.path, event.content
    for _, linter in ipairs(smith.interfaces.list("linter")) do
      local written = { path = path, text = event.input.content }
      local found, problem = smith.interfaces.call("linter", linter.name, "check", written)
      if problem then smith.ui.notify(problem, "warning") end
      for _, finding in ipairs(found or {}) do
        local text = ("\n%s:%d: %s (%s)"):format(path, finding.line, finding.message, linter.name)
        content[#content + 1] = { type = "text", text = text }
      end
    end
    return { content = content }
  end)
end
