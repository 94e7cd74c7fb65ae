-- The seven tools that a model gets by default.

---@param smith smith
return function(smith)
  for _, name in ipairs { "read", "write", "edit", "bash", "grep", "find", "ls" } do
    require("tools." .. name)(smith)
  end
end
