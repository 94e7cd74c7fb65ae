return function(smith)
  local locked = false
  smith.register_command {
    name = "survey",
    description = "Use every dialog",
    handler = function()
      local ui = smith.ui
      ui.notify("hello", "warning")
      ui.set_status("state", "asking")
      ui.set_widget("list", { "one", "two" })
      ui.set_title("Survey")
      ui.set_editor_text("draft")
      return table.concat({
        tostring(ui.select { title = "Colour", options = { "red", "blue" } }),
        tostring(ui.confirm { title = "Sure", message = "Really?" }),
        tostring(ui.input { title = "Name", placeholder = "yours" }),
        tostring(ui.editor { title = "Notes", text = "old" }),
        tostring(ui.input("Skipped")),
        tostring(ui.input { title = "Slow", timeout = 1 }),
        tostring(ui.get_editor_text()),
      }, " ")
    end,
  }
  smith.register_command {
    name = "lock",
    description = "Refuse the next switch",
    handler = function()
      locked = true
    end,
  }
  smith.on("session_before_switch", function()
    local cancel = locked
    locked = false
    return { cancel = cancel }
  end)
  smith.on("input", function(event)
    if event.text == "swallow" then
      return { action = "handled" }
    elseif event.text == "again" then
      error("a bug in the plugin")
    end
  end)
end
