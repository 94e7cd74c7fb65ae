-- A footer of one line, with a count of the tool calls so far. Fields are kept
-- current by the frontend, so the footer is set again only when the count changes.

---@param calls integer
---@return table
local function footer(calls)
  return {
    type = "row",
    separator = " | ",
    children = {
      { type = "field", name = "model", style = "accent bold", priority = 2 },
      { type = "field", name = "branch", text = "on ", style = "muted" },
      { type = "spacer" },
      { text = ("tool calls: %d"):format(calls), style = "muted", priority = 1 },
      { type = "field", name = "sandbox", style = "dim", priority = 3 },
    },
  }
end

---@param smith smith
return function(smith)
  local calls = 0

  smith.on("session_start", function()
    smith.ui.set_footer(footer(calls))
  end)

  smith.on("tool_execution_end", function()
    calls = calls + 1
    smith.ui.set_footer(footer(calls))
  end)
end
