-- Gives the model the instructions that people leave for agents in AGENTS.md files.

-- Instructions are part of every request, so one file may take only so much.
local MAX_BYTES = 32 * 1024

---@type table<string, true>
local warned = {}

---Lists the files for the system prompt, or the further ones for a path, and warns once of each problem.
---@param smith smith
---@param path string?
---@return smith.InstructionFile[]
local function find(smith, path)
  local all, files = smith.resources.instructions(path) or { found = {}, problems = {} }, {}
  for _, file in ipairs(all.found) do
    local rule = (file.imported or file.linked)
      and smith.interfaces.call("permissions", "rules", "forbids_reading", file.path)
    if rule and rule ~= "" then
      local how = file.imported and "imported" or "a link"
      table.insert(all.problems, ("%s is %s, but the rule %s forbids reading it"):format(file.path, how, rule))
    else
      table.insert(files, file)
    end
  end
  for _, problem in ipairs(all.problems) do
    if not warned[problem] then
      warned[problem] = true
      smith.ui.notify("instructions skipped: " .. problem, "warning")
    end
  end
  return files
end

---@type table<string, true>
local in_system_prompt = {}

---Returns a file's instructions as the model gets them, or nil if it has none.
---@param smith smith
---@param path string
---@return string? text
---@return string? hash
local function instructions(smith, path)
  local page, err = smith.fs.read_page(path, { max_bytes = MAX_BYTES, limit = MAX_BYTES })
  if not page then
    smith.ui.notify("instructions skipped: " .. err, "warning")
    return nil
  elseif not page.text:find("%S") then
    return nil
  end
  local text = page.text:sub(-1) == "\n" and page.text or page.text .. "\n"
  if page.lossy then
    local warning = "%s is not UTF-8, so the model cannot read some of its characters; save it as UTF-8"
    smith.ui.notify(warning:format(path), "warning")
  end
  if page.more or page.cut then
    local warning = "%s is over %d KiB, so the model gets only its beginning; shorten it"
    smith.ui.notify(warning:format(path, MAX_BYTES / 1024), "warning")
    text = ("%s[Cut after line %d: the file is too large. Read the rest if you need it.]\n"):format(text, page.lines)
  end
  return ("<instructions path=%q>\n%s</instructions>"):format(path, text), page.hash or page.path
end

---Returns the user's instructions, then those from the root down to the working directory.
---@param smith smith
---@return string
local function system_prompt_rules(smith)
  local parts, included = {}, {}
  for _, file in ipairs(find(smith)) do
    local text, hash = instructions(smith, file.path)
    in_system_prompt[file.path] = true
    if hash and not included[hash] then
      included[hash] = true
      parts[#parts + 1] = text
    end
  end
  if #parts == 0 then
    return ""
  end
  return "Follow these instructions; where they differ, the later wins.\n" .. table.concat(parts, "\n")
end

---@param smith smith
return function(smith)
  smith.register_prompt_section {
    name = "rules",
    order = 80,
    build = function()
      return smith.get_flag("no-context-files") and "" or system_prompt_rules(smith)
    end,
  }

  smith.on("session_start", function(_, ctx)
    if ctx.has_ui() and not smith.get_flag("no-context-files") then
      require("rules.summary")(smith, find(smith), ctx.cwd())
    end
  end)

  -- Branch state says which files the model has had. It has not yet seen those that were
  -- sent since its last reply, and the calls of one reply do not see each other's state.
  ---@type table<string, true>
  local unseen = {}
  -- The model's running calls that can make calls of their own, as a script does.
  ---@type table<string, true>
  local callers = {}
  smith.on("prepare_next_turn", function()
    unseen, callers = {}, {}
  end)

  ---Returns the notes still to be sent for some paths, and a file of instructions that the model has not seen.
  ---@param paths string[]
  ---@return smith.Note[] notes
  ---@return string? unseen_file
  local function gather(paths)
    if #paths == 0 or smith.get_flag("no-context-files") then
      return {}
    end
    local notes, pending = {}, nil
    for _, target in ipairs(paths) do
      for _, file in ipairs(find(smith, target)) do
        local path = file.path
        if not in_system_prompt[path] and not unseen[path] and not smith.state.get(path, "branch") then
          unseen[path] = true
          smith.state.set(path, true, "branch")
          local text = instructions(smith, path)
          unseen[path] = text and true or nil
          local content = text and ("For the files %s:\n%s"):format(file.scope, text)
          notes[#notes + 1] = content and { type = "rules", pinned = true, content = content }
        end
        pending = pending or unseen[path] and path
      end
    end
    return notes, pending
  end

  smith.on("tool_call", function(call)
    -- A plugin that acts for the user has no model to instruct.
    if call.tool_call_id == "" and not next(callers) then
      return nil
    end
    local notes, pending = gather(call.read_only and {} or require("rules.targets")(smith, call))
    if pending then
      local reason = "nothing was done, as you had not seen %s, which follows. "
        .. "Make the call again, changed if those instructions need it."
      return { block = true, reason = reason:format(pending), notes = notes[1] and notes }
    elseif call.tool_call_id ~= "" and (call.tool_name == "bash" or call.tool_name == "code") then
      callers[call.tool_call_id] = true
    end
  end)

  smith.on("tool_result", function(event)
    callers[event.tool_call_id] = nil
    local notes = event.tool_name == "read" and not event.is_error and gather { event.input.path } or {}
    return #notes > 0 and { notes = notes } or nil
  end)
end
