-- Replaces the built-in bash tool, by registering one of the same name. This one loads
-- ./env.sh before each command, if it is there. Commands still run in the sandbox, and
-- every policy for bash still applies.

local prelude = "if [ -f env.sh ]; then . ./env.sh; fi\n"

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "bash",
    description = "Runs a shell command in the project's own environment, and returns its output.",
    parameters = {
      type = "object",
      properties = {
        command = { type = "string" },
        timeout = { type = "number", description = "Seconds" },
      },
      required = { "command" },
    },
    execution_mode = "sequential",
    execute = function(args)
      local result, problem = smith.exec(prelude .. args.command, { timeout = args.timeout, for_model = true })
      if not result then return nil, problem end
      local ending = result.timed_out and "timed out" or "exit code " .. result.exit_code
      return {
        content = result.stdout .. "[" .. ending .. "]",
        details = { exit_code = result.exit_code },
        is_error = result.exit_code ~= 0,
      }
    end,
    render_call = function(args)
      return { type = "code", language = "bash", text = tostring(args.command) }
    end,
  }
end
