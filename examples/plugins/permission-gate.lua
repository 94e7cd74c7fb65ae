-- Asks before a command publishes anything, and keeps lock files from being edited.
-- With nobody to ask, as in print mode, the command is refused.

local publishing = { git = "push", npm = "publish", cargo = "publish", docker = "push" }

---@param smith smith
return function(smith)
  smith.register_policy {
    name = "permission-gate",

    validate = function(call)
      local writes = call.tool_name == "write" or call.tool_name == "edit"
      if writes and call.input.path:match("%.lock$") then
        return { block = true, reason = "Lock files are generated; run the package manager instead." }
      end
    end,

    permission = function(call)
      if call.tool_name ~= "bash" then return end
      -- The parser sees into pipes, chains and substitutions, which a pattern would miss.
      local parts, problem = smith.shell.parse(call.input.command)
      if not parts then
        return { ask = true, reason = "The command cannot be checked: " .. problem }
      end
      for _, part in ipairs(parts) do
        local verb = publishing[part.words[1]]
        if verb and verb == part.words[2] then
          return { ask = true, reason = "`" .. part.text .. "` publishes your work." }
        end
      end
    end,
  }
end
