-- /model and /thinking.

local complete = require("session.complete")

---@param model smith.Model
---@return string
local function ref(model)
  return model.provider .. "/" .. model.id
end

---Splits PATTERN:LEVEL. An id may have a colon of its own, as in qwen3:8b.
---@param smith smith
---@param text string
---@return string pattern
---@return string? level
local function split_level(smith, text)
  local pattern, suffix = text:match("^(.+):(%l+)$")
  for _, level in ipairs(smith.get_thinking_levels()) do
    if level == suffix then
      return pattern, level
    end
  end
  return text
end

---@param model smith.Model
---@return string
local function describe(model)
  local size = model.context_window
  local tokens = size >= 999500 and ("%.2gM"):format(size / 1e6) or ("%.0fk"):format(size / 1e3)
  local parts = { ("%5s"):format(size > 0 and tokens or "?") }
  if model.price.output > 0 then
    parts[#parts + 1] = ("$%.4g in, $%.4g out"):format(model.price.input, model.price.output)
  end
  if model.reasoning then
    parts[#parts + 1] = "thinks"
  end
  return table.concat(parts, " · ")
end

---@param ctx smith.Context
---@return string? ref
---@return string? err
local function pick_model(ctx)
  local options, current = {}, ctx.model()
  for i, model in ipairs(ctx.models()) do
    options[i] = { value = ref(model), description = describe(model) }
  end
  if #options == 0 then
    return nil, "no listed model has a key; use /login, or name one with /model PROVIDER/ID"
  end
  return ctx.ui.select { title = "Model", options = options, current = current and ref(current) }
end

---@param smith smith
return function(smith)
  smith.register_command {
    name = "model",
    description = "Show or change the model",
    argument_hint = "[PATTERN[:LEVEL]]",
    pick = pick_model,
    handler = function(pattern, ctx)
      if pattern == "" then
        local model = ctx.model()
        local current = model and "The model is " .. ref(model) or "There is no model yet"
        return current .. ". Choose one with /model PATTERN."
      end
      local name, level = split_level(smith, pattern)
      local ok, err = smith.set_model(name)
      if ok and level then
        ok, err = smith.set_thinking_level(level)
      end
      local thinking = level and ", thinking " .. level or ""
      return ok and "The model is now " .. ctx.session().settings.model .. thinking .. ".", err
    end,
    complete = function(typed, ctx)
      local choices = {}
      for i, model in ipairs(ctx.models()) do
        choices[i] = { value = ref(model), description = model.name }
      end
      return complete(choices, typed)
    end,
  }

  smith.register_command {
    name = "thinking",
    description = "Show or change how hard the model reasons",
    argument_hint = "[LEVEL]",
    pick = function(ctx)
      local level, model = smith.get_thinking_level(), ctx.model()
      local current = level ~= "" and level or model and model.thinking
      return ctx.ui.select { title = "Thinking level", options = smith.get_thinking_levels(), current = current }
    end,
    handler = function(level)
      if level == "" then
        level = smith.get_thinking_level()
        local levels = table.concat(smith.get_thinking_levels(), ", ")
        return ("Thinking is %s. The levels are %s."):format(level ~= "" and level or "left to the provider", levels)
      end
      local ok, err = smith.set_thinking_level(level:lower())
      return ok and "Thinking is now " .. level:lower() .. ".", err
    end,
    complete = function(typed)
      local choices = {}
      for i, level in ipairs(smith.get_thinking_levels()) do
        choices[i] = { value = level }
      end
      return complete(choices, typed)
    end,
  }
end
