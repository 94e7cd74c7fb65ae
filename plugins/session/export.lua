-- /export, and the interface by which any plugin adds a format to it.

local complete = require("session.complete")

---Reads the whole branch, oldest first.
---@param ctx smith.Context
---@return smith.Entry[]
local function branch(ctx)
  local pages, entries, from = {}, {}, nil
  repeat
    local page = assert(ctx.branch { from = from })
    pages[#pages + 1], from = page, page[1] and page[1].parent
  until not from
  for i = #pages, 1, -1 do
    for _, entry in ipairs(pages[i]) do
      entries[#entries + 1] = entry
    end
  end
  return entries
end

---A code block whose fence is longer than any in the text, which therefore cannot end it.
---@param text string
---@param language string
---@return string
local function fenced(text, language)
  local fence = "```"
  for run in text:gmatch("```+") do
    fence = #run >= #fence and run .. "`" or fence
  end
  return fence .. language .. "\n" .. text .. (text:sub(-1) == "\n" and "" or "\n") .. fence
end

---@param entry smith.Entry
---@return string
local function heading(entry)
  local message = entry.message --[[@as smith.Message]]
  if message.role == "tool_result" then
    return ("### %s of %s"):format(message.is_error and "Error" or "Result", (message.tool_name or "a tool"):gsub("%c", " "))
  end
  local titles = { user = "User", assistant = "Assistant", note = "Note", compaction = "Compaction", branch_summary = "Branch summary" }
  return "## " .. (titles[entry.kind or message.role] or "Entry")
end

---@param params { title: string }
---@param ctx smith.Context
---@return string
local function markdown(params, ctx)
  local parts = { "# " .. params.title:gsub("%c", " ") }
  for _, entry in ipairs(branch(ctx)) do
    local message = entry.message
    if message and not entry.hidden and entry.kind ~= "edit" then
      parts[#parts + 1] = heading(entry)
      for _, block in ipairs(message.content) do
        if block.type == "tool_call" then
          parts[#parts + 1] = "Calls " .. (block.name or ""):gsub("%c", " ") .. ":\n\n" .. fenced(block.text or "", "json")
        elseif block.type == "image" then
          parts[#parts + 1] = "(an image)"
        elseif block.type == "text" and block.text then
          parts[#parts + 1] = message.role == "tool_result" and fenced(block.text, "") or block.text
        end
      end
      parts[#parts + 1] = message.error and fenced(message.error, "")
    end
  end
  return table.concat(parts, "\n\n") .. "\n"
end

---@param smith smith
---@param ctx smith.Context
---@return string
local function json(smith, ctx)
  local entries = branch(ctx)
  for _, entry in ipairs(entries) do
    for _, block in ipairs(entry.message and entry.message.content or {}) do
      block.data = block.data and smith.base64.encode(block.data)
    end
  end
  return smith.json.encode({ session = ctx.session(), entries = entries }, { indent = true }) .. "\n"
end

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
  local format, names, known = (extension or target ~= "" and target or "md"):lower(), {}, false
  for i, choice in ipairs(formats(smith)) do
    names[i], known = choice.value, known or choice.value == format
  end
  if not known then
    return nil, ("there is no format %q; give one of %s, or a path that ends in one"):format(format, table.concat(names, ", "))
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
    description = "A format for /export. An implementation is named by its file extension, and reads the session through its ctx.",
    methods = {
      render = {
        params = { type = "object", properties = { title = { type = "string" } }, required = { "title" } },
        result = { type = "string" },
      },
    },
  }
  smith.interfaces.implement { interface = "export", version = 1, name = "md", methods = { render = markdown } }
  smith.interfaces.implement {
    interface = "export",
    version = 1,
    name = "json",
    methods = {
      render = function(_, ctx)
        return json(smith, ctx)
      end,
    },
  }
  smith.register_command {
    name = "export",
    description = "Write this branch to a file, or show it in a format",
    argument_hint = "[PATH|FORMAT]",
    handler = function(args, ctx)
      return export(smith, args, ctx)
    end,
    complete = function(typed)
      return complete(formats(smith), typed)
    end,
  }
end
