-- Replaces the built-in compaction: the user's prompts are kept word for word, and a
-- model writes notes on the rest. The setting plugins.custom-compaction.model picks a cheaper one.

---@param message smith.Message?
---@return string
local function text_of(message)
  local parts = {}
  for _, block in ipairs(message and message.content or {}) do
    if block.type == "text" then
      parts[#parts + 1] = block.text
    elseif block.type == "tool_call" then
      parts[#parts + 1] = block.name .. " " .. (block.text or "")
    end
  end
  return table.concat(parts, "\n")
end

---@param smith smith
return function(smith)
  smith.on("session_before_compact", function(event, ctx)
    local prompts, transcript = {}, {}
    for _, entry in ipairs(ctx.entries()) do
      local text = text_of(entry.message)
      if entry.kind == "compaction" then
        -- What an earlier compaction stored as its data.
        for _, prompt in ipairs(entry.data and entry.data.prompts or {}) do prompts[#prompts + 1] = prompt end
      elseif not entry.kind and entry.message.role == "user" then
        prompts[#prompts + 1] = text
      end
      transcript[#transcript + 1] = text:sub(1, 2000)
    end

    local notes, problem = smith.model.complete {
      model = smith.settings.get("plugins.custom-compaction.model"),
      system = "List what has been done and learned, and what is left to do. " .. event.instructions,
      prompt = table.concat(transcript, "\n\n"),
    }
    if not notes then
      ctx.ui.notify("No notes (" .. problem .. "), so the built-in compaction takes over.", "warning")
      return
    end
    return {
      summary = "The user asked:\n- " .. table.concat(prompts, "\n- ") .. "\n\nNotes:\n" .. notes.text,
      data = { prompts = prompts },
    }
  end)
end
