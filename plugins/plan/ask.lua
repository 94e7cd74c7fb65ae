-- Asks the user the model's question.

local OTHER = "Something else…"

---@param args { question: string, options: string[]? }
---@param ctx smith.Context
---@return string
return function(args, ctx)
  if not ctx.has_ui() then
    return "Nobody is here to answer. Decide for yourself, and say what you assumed."
  end
  local answer = OTHER ---@type string?
  if args.options and #args.options > 0 then
    args.options[#args.options + 1] = OTHER
    answer = ctx.ui.select { title = "The model asks", message = args.question, options = args.options }
  end
  if answer == OTHER then
    answer = ctx.ui.input { title = "The model asks", message = args.question }
  end
  return answer and answer:find("%S") and "The user answered: " .. answer or "The user gave no answer."
end
