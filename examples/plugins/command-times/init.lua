-- Wraps the bash tool, and remembers across sessions how long each command took in this folder.
-- A command that the model gives too short a timeout gets twice its last time. /times lists them.

local KEPT = 200

---@alias Times { command: string, seconds: number }[] The slowest first.

---@param times Times?
---@param command string
---@param seconds number
---@return Times
local function with_time(times, command, seconds)
  local list = { { command = command, seconds = seconds } }
  for _, time in ipairs(times or {}) do
    if time.command ~= command and #list < KEPT then list[#list + 1] = time end
  end
  table.sort(list, function(a, b) return a.seconds > b.seconds end)
  return list
end

---@param smith smith
return function(smith)
  ---@param args table
  ---@param ctx smith.Context
  ---@return smith.Result
  local function execute(args, ctx)
    for _, time in ipairs(smith.storage.get(ctx.cwd()) or {}) do
      if time.command == args.command and args.timeout then
        args.timeout = math.max(args.timeout, 2 * time.seconds)
      end
    end
    local started = smith.time.now()
    local result = smith.call_tool("bash", args) -- the tool that this one replaces
    local seconds = (smith.time.now() - started) / 1000
    if not result.is_error and #args.command <= 200 then
      smith.storage.update(ctx.cwd(), function(times) return with_time(times, args.command, seconds) end)
    end
    return result
  end

  smith.on("session_start", function()
    for _, tool in ipairs(smith.get_all_tools()) do
      if tool.name == "bash" then
        smith.register_tool {
          name = "bash", description = tool.description, parameters = tool.parameters, execute = execute,
        }
      end
    end
  end)

  smith.register_command {
    name = "times",
    description = "List how long commands took here",
    handler = function(_, ctx)
      local lines = {}
      for i, time in ipairs(smith.storage.get(ctx.cwd()) or {}) do
        lines[i] = ("%7.1f s  %s"):format(time.seconds, time.command)
      end
      return #lines > 0 and table.concat(lines, "\n") or "No command has run here yet."
    end,
  }
end
