-- The tools that a model gets by default: seven, or six where apply_patch replaces write and edit.

---@param smith smith
return function(smith)
  for _, name in ipairs { "read", "write", "edit", "bash", "grep", "find", "ls", "apply_patch" } do
    require("tools." .. name)(smith)
  end
end
