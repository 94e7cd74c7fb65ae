-- Vim's keys for the prompt editor. smith loads this plugin only if the setting editorMode is "vim".

local commands = require("vim.commands")
local keys = require("vim.keys")
local text = require("vim.text")

local labels = {
  insert = { text = "INSERT", style = "success bold" },
  normal = { text = "NORMAL", style = "accent bold" },
  v = { text = "VISUAL", style = "keyword bold" },
  V = { text = "VISUAL LINE", style = "keyword bold" },
}

---@param s vim.State
---@param editor smith.EditorQuery
---@return smith.EditorLook
local function render(s, editor)
  local pending = #s.keys > 0 and " " .. table.concat(s.keys) or ""
  local look = { label = { children = { labels[s.mode], { text = pending, style = "muted" } } } }
  if s.mode == "v" or s.mode == "V" then
    keys.load(s, editor)
    local range = commands.selection(s)
    local from, to = #text.slice(s.chars, 1, range.from) + 1, #text.slice(s.chars, 1, range.to)
    look.marks = { { from = from, to = to, style = "match_bg" } }
  end
  return look
end

---@param smith smith
return function(smith)
  local state = keys.new()
  smith.ui.set_editor {
    on_key = function(editor)
      return keys.handle(state, editor)
    end,
    render = function(editor)
      return render(state, editor)
    end,
  }
end
