-- /tree, /label, /fork, /clone, /new and /resume.

local complete = require("session.complete")
local outline = require("session.outline")

---@param word string
---@return boolean
local function is_id(word)
  return word == "root" or word:find("^%d+$") ~= nil or word:find("^%d+%.%d+$") ~= nil
end

---Finds an entry by its id, or the newest with that label.
---@param ctx smith.Context
---@param word string
---@return string? id
---@return string? err
local function locate(ctx, word)
  if is_id(word) then
    return word
  end
  local nodes = ctx.tree()
  for i = #nodes, 1, -1 do
    if nodes[i].label == word then
      return nodes[i].id
    end
  end
  return nil, ("no entry has the id or label %q; /tree lists them"):format(word)
end

---Returns an entry, if it is a prompt.
---@param ctx smith.Context
---@param id string
---@return smith.Entry?
local function prompt_at(ctx, id)
  local entry = id ~= "root" and (ctx.branch { from = id, limit = 1 } or {})[1]
  return entry and entry.message and entry.message.role == "user" and not entry.kind and entry or nil
end

---@param ctx smith.Context
---@param wanted fun(node: smith.Node): any
---@return smith.Node[]
local function nodes_where(ctx, wanted)
  local nodes = {}
  for _, node in ipairs(ctx.tree()) do
    if wanted(node) then
      nodes[#nodes + 1] = node
    end
  end
  return nodes
end

---@param nodes smith.Node[]
---@param none string
---@param hint string
---@return string
local function listing(nodes, none, hint)
  local lines = {}
  for i, node in ipairs(nodes) do
    lines[i] = outline.line(node)
  end
  return (#lines > 0 and table.concat(lines, "\n") or none) .. "\n" .. hint
end

---Offers prompts and labelled entries, newest first.
---@param typed string
---@param ctx smith.Context
---@return smith.Completion[]
local function complete_entry(typed, ctx)
  local nodes = nodes_where(ctx, function(node)
    return node.label or outline.is_prompt(node)
  end)
  local choices = {}
  for i = #nodes, 1, -1 do
    choices[#choices + 1] = { value = nodes[i].id, label = outline.line(nodes[i]) }
  end
  return complete(choices, typed)
end

---@param args string
---@param ctx smith.Context
local function tree(args, ctx)
  if args == "" then
    local rows = ctx.tree_rows()
    if #rows == 0 then
      return "The session has no entries yet."
    end
    return outline.draw(rows, ctx.session().leaf) .. "\nMove with /tree ID."
  end
  local target, instructions = args:match("^(.-)%s+%-*summari[sz]e%f[%s%z]%s*(.*)$")
  local word = target or args
  local before = word:match("^before%s+([%d.]+)$")
  local id, err = locate(ctx, before or word)
  if not id then
    return nil, err
  end
  local prompt = before and prompt_at(ctx, id)
  if before and not prompt then
    return nil, ("entry %s is not a prompt; move to it with /tree %s"):format(id, id)
  end
  local options = { summarize = target ~= nil, instructions = instructions }
  local ok, failure = ctx.navigate(prompt and (prompt.parent or "root") or id, options)
  if ok and prompt and ctx.has_ui() then
    ctx.ui.edit_prompt(id)
    return ""
  end
  return ok and "Moved to " .. (prompt and "just before " or "") .. id .. ".", failure
end

-- The action whose key chooses each filter of the tree, its hint, the list's title and the entries that it keeps.
local FILTERS = {
  { "app.tree.filter.userOnly", "prompts", "Session tree: prompts", { prompts = true } },
  { "app.tree.filter.default", "tools", "Session tree: with tools", {} },
  { "app.tree.filter.noTools", "no tools", "Session tree", { no_tools = true } },
  { "app.tree.filter.labeledOnly", "labelled", "Session tree: labelled", { labelled = true } },
  { "app.tree.filter.all", "all", "Session tree: all", { hidden = true } },
}

---@param smith smith
---@return smith.SelectKey[]
local function tree_keys(smith)
  ---@param selection smith.Selection
  local function edit_label(selection)
    local entry = selection.entry
    local text = entry and smith.ui.input { title = "Label (empty removes it)", text = entry.label }
    if entry and text then
      local ok, err = smith.set_label(entry.id, text)
      return ok and { selected = entry.id } or nil, err
    end
  end
  local keys = { { key = "app.tree.editLabel", hint = "label", handler = edit_label } }
  for _, filter in ipairs(FILTERS) do
    local key, hint, title, entries = unpack(filter)
    local function show()
      return { title = title, entries = entries }
    end
    keys[#keys + 1] = { key = key, hint = hint, handler = show }
  end
  return keys
end

---@param smith smith
---@param ctx smith.Context
---@return string? args for /tree
local function pick_entry(smith, ctx)
  if ctx.session().entries == 0 then
    return ""
  end
  local id = smith.ui.select { title = "Session tree", entries = { no_tools = true }, keys = tree_keys(smith) }
  local target = id and (prompt_at(ctx, id) and "before " .. id or id)
  if not target or target == ctx.session().leaf then
    return nil
  end
  local choice = smith.ui.select("Leave this branch", {
    { value = "move", label = "Just move", description = "the branch stays in the tree" },
    { value = "summarize", label = "Move with a summary", description = "the model is told what was tried" },
  })
  return choice and (choice == "summarize" and target .. " summarize" or target)
end

---@param smith smith
---@param args string
---@param ctx smith.Context
local function label(smith, args, ctx)
  if args == "" then
    local labelled = nodes_where(ctx, function(node)
      return node.label
    end)
    return listing(labelled, "No entry has a label.", "Label one with /label [ID] TEXT; /label ID removes its label.")
  end
  local id, text = args:match("^(%S+)%s*(.*)$")
  if not is_id(id) then
    id, text = ctx.session().leaf, args
  end
  if not id then
    return nil, "the session has no entry to label yet"
  end
  local ok, err = smith.set_label(id, text)
  return ok and (text == "" and "Removed the label of " .. id .. "." or "Labelled " .. id .. " " .. text .. "."), err
end

---Forks at an entry. At a prompt, it forks just before, so that the prompt can be reworded.
---@param args string
---@param ctx smith.Context
local function fork(args, ctx)
  if args == "" then
    local hint = "Fork before one with /fork ID; /clone copies the whole branch."
    return listing(nodes_where(ctx, outline.is_prompt), "The session has no prompt yet.", hint)
  end
  local id, err = locate(ctx, args)
  if not id then
    return nil, err
  end
  local entry = prompt_at(ctx, id)
  local at, where, draft = id, "at ", {}
  if entry then
    at, where = entry.parent or "root", "before "
    for _, block in ipairs(entry.message.content) do
      draft[#draft + 1] = block.text
    end
  end
  local fresh, failure = ctx.fork(at, { editor_text = table.concat(draft) })
  return fresh and "Forked " .. where .. id .. " into session " .. fresh.session().id .. ".", failure
end

---@param smith smith
return function(smith)
  smith.register_command {
    name = "tree",
    description = "Show the history tree, or move in it",
    argument_hint = "[[before] ID|LABEL [summarize [INSTRUCTIONS]]]",
    pick = function(ctx)
      return pick_entry(smith, ctx)
    end,
    handler = tree,
    complete = complete_entry,
  }
  smith.register_command {
    name = "label",
    description = "Label an entry, by default the last",
    argument_hint = "[ID] [TEXT]",
    handler = function(args, ctx)
      return label(smith, args, ctx)
    end,
  }
  smith.register_command {
    name = "fork",
    description = "Continue in a new session from an earlier point",
    argument_hint = "[ID|LABEL]",
    pick = function(ctx)
      if ctx.session().entries == 0 then
        return ""
      end
      return smith.ui.select { title = "Fork before which prompt?", entries = { prompts = true, branch = true } }
    end,
    handler = fork,
    complete = complete_entry,
  }
  smith.register_command {
    name = "clone",
    description = "Continue in a copy of this branch",
    handler = function(_, ctx)
      local fresh, err = ctx.fork()
      return fresh and "Cloned into session " .. fresh.session().id .. ".", err
    end,
  }
  smith.register_command {
    name = "resume",
    description = "Continue in another session",
    argument_hint = "ID|PATH",
    handler = function(target, ctx)
      if target == "" then
        return nil, "say which session: /resume ID; `smith sessions` lists them"
      end
      local here = ctx.session()
      if target == here.path or here.id:sub(1, #target) == target then
        return "That is this session."
      end
      local fresh, err = ctx.switch_session(target)
      return fresh and "Resumed session " .. fresh.session().id .. ".", err
    end,
  }
  smith.register_command {
    name = "new",
    description = "Start a new session",
    argument_hint = "[NAME]",
    handler = function(name, ctx)
      local fresh, err = ctx.new_session()
      if fresh and name ~= "" then
        err = select(2, fresh.set_session_name(name))
      end
      return fresh and not err and "Began a new session." or nil, err
    end,
  }
end
