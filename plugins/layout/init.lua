-- The terminal UI's default layout. A plugin that calls smith.ui.set_layout replaces it.

---A value that the frontend keeps current.
---@param name string
---@param style string
---@param priority integer In a narrow window the lowest goes first.
---@return table
local function field(name, style, priority)
  return { type = "field", name = name, style = style, priority = priority }
end

---@param name string
---@param children? table[] What the slot shows until a plugin fills it.
---@return table
local function slot(name, children)
  return { type = "slot", name = name, children = children }
end

---@param separator string
---@param children table[]
---@return table
local function row(separator, children)
  return { type = "row", separator = separator, children = children }
end

local spacer = { type = "spacer" }

---@param smith smith
return function(smith)
  smith.ui.set_layout {
    slot("header", {
      spacer,
      row(" ", { { text = "◆ smith", style = "accent bold", priority = 2 }, field("version", "dim", 1) }),
      row(" · ", {
        { text = "/ commands", style = "dim" },
        { text = "@ files", style = "dim" },
        { text = "! shell", style = "dim" },
        { text = "ctrl+j new line", style = "dim" },
        { text = "? keys", style = "dim", priority = 1 },
      }),
    }),
    slot("widgets_header"),
    { type = "field", name = "plugins", text = "Plugins: ", style = "dim" },
    slot("transcript"),
    slot("working"),
    slot("queue"),
    slot("widgets"),
    slot("editor"),
    slot("widgets_below"),
    slot("footer", {
      row(" · ", {
        field("model", "muted", 9),
        field("thinking", "accent", 8),
        spacer,
        field("context", "muted", 7),
        field("cache", "dim", 5),
        field("cost", "muted", 6),
      }),
      row(" · ", {
        field("dir", "dim", 2),
        field("branch", "dim", 3),
        field("session", "dim", 1),
        spacer,
        field("status", "muted", 4),
        field("sandbox", "dim", 5),
      }),
      field("agents", "accent", 0),
      field("jobs", "accent", 0),
    }),
  }
end
