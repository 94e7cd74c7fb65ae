-- Tells the files that hold tests from the code that they test.

local WORDS = { "test", "tests", "testdata", "spec", "specs", "conftest", "fixtures", "snapshots" }

---@param path string
---@return boolean
local function is_test(path)
  local words = path:gsub("(%l)(%u)", "%1 %2"):lower()
  for _, word in ipairs(WORDS) do
    if words:find("%f[%w]" .. word .. "%f[%W]") then
      return true
    end
  end
  return false
end

---@param steps bisect.Step[]
---@param command string
---@return string[] paths the tests that the steps changed, and the files among their changes that the command names
---@return table<integer, boolean> by_step whether each step changed a test
return function(steps, command)
  local named, seen, paths, by_step = {}, {}, {}, {}
  for word in command:gmatch("[^%s'\";&|<>():]+") do
    named[word:gsub("^%./", "")] = true
  end
  for i, step in ipairs(steps) do
    for _, path in ipairs(step.paths) do
      local test = is_test(path)
      if path:sub(-1) ~= "/" and (test or named[path]) then
        by_step[i] = by_step[i] or test
        paths[#paths + 1] = not seen[path] and path or nil
        seen[path] = true
      end
    end
  end
  return paths, by_step
end
