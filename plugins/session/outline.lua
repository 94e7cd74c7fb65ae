-- The history tree as text.

local outline = {}

-- A longer outline would scroll its start out of a terminal.
local MAX_LINES = 500

---@param node smith.Node
---@return boolean
function outline.is_prompt(node)
  return node.role == "user" and not node.kind
end

---@param node smith.Node|smith.TreeRow
---@return string
function outline.line(node)
  local label = node.label and " [" .. node.label .. "]" or ""
  return ("%s%s %s: %s"):format(node.id, label, node.kind or node.role or "entry", node.preview or "")
end

---@param rows smith.TreeRow[]
---@param leaf string?
---@return string
function outline.draw(rows, leaf)
  local lines = {}
  for i, row in ipairs(rows) do
    lines[i] = (row.id == leaf and "* " or "  ") .. row.indent .. outline.line(row)
  end
  if #lines <= MAX_LINES then
    return table.concat(lines, "\n")
  end
  local note = ("(%d earlier entries are left out; `smith show --tree` has them all)\n"):format(#lines - MAX_LINES)
  return note .. table.concat(lines, "\n", #lines - MAX_LINES + 1)
end

return outline
