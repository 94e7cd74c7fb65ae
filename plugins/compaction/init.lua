-- Decides when the context is compacted and how much of it stays word for word.

local RESERVE_TOKENS = 16384

---@class compaction.Settings
---@field enabled boolean
---@field reserveTokens? integer
---@field keepRecentTokens integer

---@param item smith.EntryOutline
---@return boolean
local function is_prompt(item)
  return item.role == "user" and not item.kind
end

---Returns the position at which the kept tail begins, which is never a tool result.
---@param outline smith.EntryOutline[]
---@param keep number the most tokens that the tail may have
---@return integer
local function find_cut(outline, keep)
  local total = 0
  for _, item in ipairs(outline) do
    total = total + item.tokens
  end
  -- Whatever the settings allow, a compaction has to free most of the context.
  keep = math.min(keep, total / 3)
  local cut, tokens = #outline + 1, 0
  for i = #outline, 2, -1 do
    local item = outline[i]
    tokens = tokens + item.tokens
    if tokens > keep then
      break
    end
    if item.role == "assistant" or is_prompt(item) then
      cut = i
    end
  end
  for i = 1, cut - 1 do
    if outline[i].role == "assistant" then
      return cut
    end
  end
  return #outline + 1 -- no reply would be summarised, so nothing is kept
end

---Counts the entries that a cut drops. A reply stays if the model has yet to see its results.
---@param outline smith.EntryOutline[]
---@param cut integer
---@return integer
local function count_dropped(outline, cut)
  local answered = false
  for i = #outline, 2, -1 do
    answered = answered or outline[i].role == "tool_result"
    if outline[i].role == "assistant" then
      return (answered and math.min(cut, i) or cut) - 1
    end
  end
  return cut - 1
end

---Says why no compaction can make room, if the latest prompt, which always stays, is to blame.
---@param outline smith.EntryOutline[]
---@param window number
---@param refused boolean the provider has refused the request as too large
---@return string?
local function oversized_prompt(outline, window, refused)
  for i = #outline, 1, -1 do
    local item = outline[i]
    if is_prompt(item) then
      if not ((window > 0 and item.tokens > window) or (refused and #outline == 1)) then
        return nil
      end
      return ("the prompt alone, of about %d tokens, does not fit; "):format(item.tokens)
        .. "send a shorter one, or name a file for the model to read in parts"
    end
  end
end

---@param smith smith
return function(smith)
  ---@return compaction.Settings
  local function settings()
    return smith.settings.get("compaction")
  end

  ---@param ctx smith.Context
  ---@return boolean
  local function enabled(ctx)
    local chosen = ctx.session().settings.auto_compaction
    return chosen == "on" or (chosen ~= "off" and settings().enabled)
  end

  ---Returns the size past which a context is compacted.
  ---@param window number
  ---@return number
  local function threshold(window)
    local reserve = settings().reserveTokens
    -- A reserve that was meant for a large model would have a small one compact in every round.
    if not reserve or reserve >= window then
      reserve = math.min(RESERVE_TOKENS, window / 4)
    end
    return window - reserve
  end

  smith.on("prepare_next_turn", function(event, ctx)
    local window = event.context_window
    if event.may_compact and window > 0 and event.context_tokens > threshold(window) and enabled(ctx) then
      return { compact = true }
    end
  end)

  smith.on("session_before_compact", function(event, ctx)
    if event.reason == "overflow" and not enabled(ctx) then
      return { cancel = true, reason = "compaction is turned off in the settings; run /compact, or use a larger model" }
    end
    local outline, model = ctx.outline(), ctx.model()
    local window = model and model.context_window or 0
    local too_large = event.reason ~= "manual" and oversized_prompt(outline, window, event.reason == "overflow")
    if too_large then
      return { cancel = true, reason = too_large }
    end
    if #outline < 2 then
      return { cancel = true, reason = "there is nothing to compact yet" }
    end
    smith.events.emit("compacting", event)
    local keep = settings().keepRecentTokens
    -- A context may be several windows long after a change to a smaller model.
    local cut = find_cut(outline, window > 0 and math.min(keep, window / 4) or keep)
    local count = count_dropped(outline, cut)
    local summarize = require("compaction.summarize")
    local summary, err = summarize(smith, ctx, count, event.instructions, event.reason, outline[count].id)
    if not summary then
      return nil, err
    end
    return { summary = summary, first_kept = outline[cut] and outline[cut].id }
  end)

  smith.on("session_before_tree", function(event, ctx)
    if not event.summarize then
      return nil
    end
    local summarize = require("compaction.summarize")
    local summary, err = summarize(smith, ctx, #ctx.outline(), event.instructions, "manual")
    return summary and { summary = summary } or nil, err
  end)

  smith.register_command {
    name = "context",
    description = "Show what fills the model's context",
    fallback = true,
    handler = function(_, ctx)
      local window = ctx.context_usage().context_window
      return require("compaction.context")(smith, ctx, enabled(ctx) and threshold(window) or nil)
    end,
  }

  smith.register_command {
    name = "compact",
    description = "Summarise the conversation so far, to free context",
    argument_hint = "[what to focus on]",
    handler = function(args, ctx)
      local before = ctx.context_usage().tokens
      local ok, err = ctx.compact(args)
      if not ok then
        return nil, err
      end
      return ("Compacted the context from about %d tokens to about %d."):format(before, ctx.context_usage().tokens)
    end,
  }
end
