-- Runs the shell hooks of Claude Code's and Codex's settings, in the sandbox.

---@param smith smith
return function(smith)
  smith.on("session_start", function(start, ctx)
    local events, names = {}, {}
    for _, hook in ipairs(smith.resources.hooks()) do
      names[#names + 1] = not events[hook.event] and hook.event or nil
      events[hook.event] = true
    end
    if names[1] and ctx.has_ui() then
      local text = "Hooks: " .. table.concat(names, ", ")
      smith.ui.set_widget("loaded hooks", { text = text, style = "dim", clip = true }, { placement = "header" })
    end
    if next(events) then
      require("hooks.events")(events, start.reason)
    end
  end)
end
