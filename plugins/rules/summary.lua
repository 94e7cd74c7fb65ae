-- Tells the user which files of instructions the model gets.

---Writes a path from the working directory if it is there or above, and else with only its folder's name.
---@param path string
---@param dir string
---@return string
local function short(path, dir)
  local up = ""
  while dir ~= "" and #up <= #"../../" do
    if path:sub(1, #dir + 1) == dir .. "/" and (up == "" or not path:find("/", #dir + 2, true)) then
      return up .. path:sub(#dir + 2)
    end
    dir, up = dir:match("^(.*)/") or "", up .. "../"
  end
  return path:match("[^/]*/[^/]*$") or path
end

---@param smith smith
---@param files smith.InstructionFile[]
---@param dir string
return function(smith, files, dir)
  local names = {}
  for i, file in ipairs(files) do
    names[i] = short(file.path, dir)
  end
  local line = names[1] and { text = "Instructions: " .. table.concat(names, ", "), style = "dim", clip = true }
  smith.ui.set_widget("loaded instructions", line, { placement = "header" })
end
