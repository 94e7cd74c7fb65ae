-- A provider whose model is any program: it gets the conversation on its input, and
-- what it prints streams in as the reply. Choose it with --model pipe/default, and set
--
--   { "plugins": { "custom-provider": { "command": "my-model --quiet" } } }

---@param request smith.ProviderRequest
---@return string
local function transcript(request)
  local lines = {}
  for _, message in ipairs(request.messages) do
    for _, block in ipairs(message.content) do
      if block.type == "text" then lines[#lines + 1] = message.role .. ": " .. (block.text or "") .. "\n" end
    end
  end
  return table.concat(lines)
end

---@param smith smith
return function(smith)
  smith.register_provider {
    name = "pipe",
    models = { { id = "default", name = "A program", context_window = 32000 } },
    stream = function(request, ctx)
      local command = smith.settings.get("plugins.custom-provider.command")
      if not command then return { error = "set plugins.custom-provider.command in the settings" } end

      local result, problem = smith.exec(command, {
        stdin = transcript(request),
        on_output = function(data, stream)
          if stream == "stdout" then ctx.emit(data) end
        end,
      })
      if not result then return nil, problem end
      if result.exit_code ~= 0 then
        return { error = ("%s ended with %d: %s"):format(command, result.exit_code, result.stderr) }
      end
      return result.stdout
    end,
  }
end
