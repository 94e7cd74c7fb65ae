---@param smith smith
return function(smith)
  smith.register_command {
    name = "interview",
    handler = function(_, ctx)
      local change = ctx.ui.select {
        title = "Which change?",
        options = { "first", { value = "second", description = "the other one" } },
        preview = function(value)
          return { type = "diff", text = "@@ -1 +1 @@\n-old\n+" .. value .. "\n" }
        end,
      }
      local sure = ctx.ui.confirm("Sure?")
      local name = ctx.ui.input { title = "Who?", placeholder = "your name" }
      local text = smith.ui.editor { title = "Notes", text = "line one" }
      return ("%s %s %s %s"):format(change, tostring(sure), name, text)
    end,
  }

  smith.register_command {
    name = "hurry",
    handler = function()
      return "answer: " .. tostring(smith.ui.input { title = "Quick", timeout = 20 })
    end,
  }

  smith.register_shortcut {
    key = "F5",
    handler = function()
      smith.ui.set_theme("light")
      smith.ui.set_editor_text(assert(smith.ui.get_editor_text()):upper())
      smith.ui.paste_to_editor(" in " .. smith.ui.get_theme())
      smith.ui.notify("A notice.", "warning")
      smith.ui.set_status("mine", "a status")
      smith.ui.set_widget("box", { type = "box", text = "Above", children = { { type = "progress", value = 0.5 } } })
      smith.ui.set_widget("line", "below", { placement = "below_editor" })
      smith.ui.set_title("A title")
    end,
  }

  smith.ui.on_terminal_input(function(key)
    return key == "!"
  end)
end
