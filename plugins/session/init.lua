-- The slash commands that need no screen, and so work in every mode.

---@param smith smith
return function(smith)
  for _, part in ipairs { "about", "history", "model", "export" } do
    require("session." .. part)(smith)
  end
end
