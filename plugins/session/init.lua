-- The slash commands about a session. They work in every mode, and some have a picker for the terminal UI.

---@param smith smith
return function(smith)
  for _, part in ipairs { "about", "history", "model", "export" } do
    require("session." .. part)(smith)
  end
end
