-- /export, and the interface by which any plugin adds a format to it.

local complete = require("session.complete")

---@param smith smith
---@return smith.Completion[]
local function formats(smith)
  local choices = {}
  for i, format in ipairs(smith.interfaces.list("export")) do
    choices[i] = { value = format.name, description = "from " .. format.plugin }
  end
  return choices
end

---@param smith smith
---@param args string a format, or a path that ends in one
---@param ctx smith.Context
local function export(smith, args, ctx)
  local target = args:match('^"(.+)"$') or args:match("^'(.+)'$") or args
  local extension = target:match("%.(%w+)$")
  local format = target == "" and "md" or (extension or target):lower()
  local names, known = {}, false
  for i, choice in ipairs(formats(smith)) do
    names[i] = choice.value
    known = known or choice.value == format
  end
  if not known then
    local list = table.concat(names, ", ")
    return nil, ("there is no format %q; give one of %s, or a path that ends in one"):format(format, list)
  end
  local info = ctx.session()
  local text, err = smith.interfaces.call("export", format, "render", { title = info.name or info.title or info.id })
  if not (text and extension) then
    return text, err
  end
  local written, failure = smith.fs.write(target, text, {
    expect = "",
    explain = function()
      return target .. " exists already; choose another name, or remove it first"
    end,
  })
  return written and "Exported to " .. written.path .. ".", failure
end

---@param smith smith
return function(smith)
  smith.interfaces.publish {
    name = "export",
    version = 1,
    description = "A format for /export. An implementation is named by its file extension, "
      .. "and reads the session through its ctx.",
    methods = {
      render = {
        params = { type = "object", properties = { title = { type = "string" } }, required = { "title" } },
        result = { type = "string" },
      },
    },
  }
  for _, name in ipairs { "md", "html", "jsonl", "json", "atif" } do
    ---@param ctx smith.Context
    local function render(_, ctx)
      return ctx.export(name)
    end
    smith.interfaces.implement { interface = "export", version = 1, name = name, methods = { render = render } }
  end
  smith.register_command {
    name = "export",
    description = "Write the session to a file, or show it in a format",
    argument_hint = "[PATH|FORMAT]",
    handler = function(args, ctx)
      return export(smith, args, ctx)
    end,
    complete = function(typed)
      return complete(formats(smith), typed)
    end,
  }
end
