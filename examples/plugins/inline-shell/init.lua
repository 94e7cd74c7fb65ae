-- Replaces each !{command} in a prompt with its output, before the model sees it:
--
--   Why does this fail? !{go test ./... | tail -20}

---@param smith smith
return function(smith)
  ---@param braced string
  ---@return string
  local function run(braced)
    local result, problem = smith.exec(braced:sub(2, -2), { timeout = 30, for_model = true })
    if not result then return "[" .. problem .. "]" end
    local output = result.stdout:gsub("\n$", "")
    if result.exit_code ~= 0 then
      return ("%s [exit code %d]"):format(output, result.exit_code)
    end
    return output
  end

  smith.on("input", function(event)
    -- Only what the user typed: another plugin's prompt may quote a model or a file.
    if event.source ~= "user" then return end
    local text, count = event.text:gsub("!(%b{})", run)
    if count > 0 then return { text = text } end
  end)
end
