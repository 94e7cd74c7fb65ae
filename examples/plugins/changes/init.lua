-- /changes: an overlay of the files that git sees as changed. Typing filters them, Enter puts one in the
-- editor, and Tab hands the terminal to `git add -p` for it.

local smith = require("smith")

local list_rows, diff_rows = 6, 10

---@param ... string
---@return string
local function git(...)
  local result = assert(smith.exec { "git", "--literal-pathspecs", ... })
  if result.exit_code ~= 0 then error(result.stderr, 0) end
  return result.stdout
end

---@class Changes
---@field paths string[]
---@field diffs table<string, string>
---@field filter string
---@field at integer

---@param state Changes
---@return string[]
local function matching(state)
  local found = {}
  for _, path in ipairs(state.paths) do
    if path:lower():find(state.filter:lower(), 1, true) then found[#found + 1] = path end
  end
  return found
end

---@param state Changes
---@return table
local function render(state)
  local rows = { { type = "input", name = "filter", text = state.filter, placeholder = "Filter", focus = true } }
  local paths, first = matching(state), math.max(state.at - list_rows + 1, 1)
  for i = first, math.min(first + list_rows - 1, #paths) do
    local chosen = i == state.at
    rows[#rows + 1] = { text = (chosen and "▸ " or "  ") .. paths[i], style = chosen and "accent" or nil, clip = true }
  end
  local path = paths[state.at]
  if path then state.diffs[path] = state.diffs[path] or git("diff", "--no-color", "--", path) end
  return {
    { type = "column", children = rows },
    { type = "rule", text = "enter mentions · tab stages" },
    path and { type = "diff", text = state.diffs[path], path = path, fold = diff_rows } or "No file matches.",
  }
end

---@param paths string[]
---@return { key: string, path: string }?
local function choose(paths)
  local state = { paths = paths, diffs = {}, filter = "", at = 1 } ---@type Changes
  return smith.ui.custom {
    title = "Changes",
    overlay = { width = 0.8 },
    render = function()
      return render(state)
    end,
    on_text = function(text)
      state.filter, state.at = text, 1
    end,
    on_key = function(key)
      local found = matching(state)
      if #found == 0 then return nil end
      if key == "enter" or key == "tab" then return { key = key, path = found[state.at] } end
      state.at = (state.at - 1 + (key == "down" and 1 or key == "up" and -1 or 0)) % #found + 1
    end,
  }
end

return function()
  smith.register_command {
    name = "changes",
    description = "Browse and stage the changed files",
    handler = function()
      local paths = {}
      for path in git("diff", "--name-only", "--relative", "-z"):gmatch("[^%z]+") do
        paths[#paths + 1] = path
      end
      if #paths == 0 then return "Nothing has changed." end
      local choice = choose(paths)
      if choice and choice.key == "enter" then
        smith.ui.paste_to_editor(choice.path .. " ")
      elseif choice then
        local result, problem = smith.ui.run { "git", "--literal-pathspecs", "add", "-p", "--", choice.path }
        if not result then return nil, problem end
        return "Staged:\n" .. git("diff", "--cached", "--stat")
      end
    end,
  }
end
