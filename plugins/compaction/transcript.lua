-- The part of a conversation that is being summarised, as text.

-- Calls and results are mostly file contents, which the agent can read again.
local TOOL_BYTES = 2000
-- In an excerpt, this shows what a call or a reply was about.
local EXCERPT_LINE_BYTES = 240
local PAGE = 200
local SAID_HEADING = "\n\nThose notes are incomplete, so here are excerpts:"
local WORK_HEADING = "\n\nWhat was done, in order:"
local EARLIER_EXCERPT = "^(%[compaction%].-)" .. SAID_HEADING .. "(.*)" .. WORK_HEADING .. "(.*)"

local transcript = {}

---@class compaction.Line
---@field text string
---@field essential? boolean it is the user's words or an earlier summary, which nothing else can replace
---@field pinned? boolean its entry stays in the context anyway

---Returns text with its middle left out, cut between characters.
---@param text string
---@param bytes number
---@return string
function transcript.shorten(text, bytes)
  if #text <= bytes then
    return text
  end
  ---@param at integer
  ---@return integer
  local function boundary(at)
    return text:find("[^\128-\191]", at) or #text + 1
  end
  -- The work continues from the end, so it gets the larger share.
  local head, tail = boundary(math.floor(bytes / 3) + 1), boundary(#text - math.floor(bytes * 2 / 3) + 1)
  return text:sub(1, head - 1) .. "\n[...]\n" .. text:sub(tail)
end

---@param lines compaction.Line[]
---@param entry smith.Entry
local function describe(lines, entry)
  local message = entry.message
  if not message or entry.kind == "edit" or entry.kind == "custom" then
    return
  elseif message.stop == "error" or message.stop == "aborted" then
    return
  end
  for _, block in ipairs(message.content or {}) do
    local text = block.text or ""
    if block.type == "tool_call" then
      lines[#lines + 1] = { text = ("[call %s] %s"):format(block.name or "", transcript.shorten(text, TOOL_BYTES)) }
    elseif block.type == "image" then
      lines[#lines + 1] = { text = "[image]" }
    elseif message.role == "tool_result" then
      local label = message.is_error and "[failed] " or "[result] "
      lines[#lines + 1] = { text = label .. transcript.shorten(text, TOOL_BYTES) }
    elseif block.type == "text" then
      lines[#lines + 1] = {
        text = ("[%s] %s"):format(entry.kind or message.role, text),
        essential = message.role == "user" and entry.kind ~= "note",
        pinned = entry.pinned,
      }
    end
  end
end

---Describes the first entries of those that the event is about.
---@param ctx smith.Context
---@param count integer
---@return compaction.Line[]
function transcript.lines(ctx, count)
  local lines = {}
  for first = 1, count, PAGE do
    for _, entry in ipairs(ctx.entries(first, math.min(first + PAGE - 1, count))) do
      describe(lines, entry)
    end
  end
  return lines
end

---@param lines compaction.Line[]
---@return string
function transcript.text(lines)
  local texts = {}
  for i, line in ipairs(lines) do
    texts[i] = line.text
  end
  return table.concat(texts, "\n")
end

---Reports whether notes name one of the files that the calls name, if those name any.
---Real notes do so in every language. A refusal does not.
---@param lines compaction.Line[]
---@param notes string
---@return boolean
function transcript.names_a_file(lines, notes)
  local any = false
  for _, line in ipairs(lines) do
    for name in (line.text:match("^%[call .*") or ""):gmatch("%f[%w_][%w_]+%.%a%w*") do
      if notes:find(name, 1, true) then
        return true
      end
      any = true
    end
  end
  return not any
end

---Returns what to add to incomplete notes. The essential lines get room first.
---@param lines compaction.Line[]
---@param bytes number
---@return string
function transcript.excerpt(lines, bytes)
  local said, work = "", {}
  for _, line in ipairs(lines) do
    -- An earlier excerpt is continued, not quoted. Its notes count unless they were too short.
    local notes, earlier, done = line.text:match(EARLIER_EXCERPT)
    if notes then
      said, work[#work + 1] = said .. (#notes > EXCERPT_LINE_BYTES and "\n" .. notes or "") .. earlier, done
    elseif line.essential then
      local text = "\n" .. transcript.shorten(line.text, bytes / 2)
      -- The task outlasts a compaction, so it comes again.
      if not (said .. "\n"):find(text .. "\n", 1, true) then
        said = said .. text
      end
    elseif not line.pinned then
      work[#work + 1] = "\n" .. transcript.shorten(line.text, EXCERPT_LINE_BYTES)
    end
  end
  said = transcript.shorten(said, bytes * 2 / 3)
  return SAID_HEADING .. said .. WORK_HEADING .. transcript.shorten(table.concat(work), bytes - #said)
end

return transcript
