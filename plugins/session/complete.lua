---Keeps the choices whose value or label contains what has been typed.
---@param choices smith.Completion[]
---@param typed string
---@return smith.Completion[]
return function(choices, typed)
  local matches = {}
  for _, choice in ipairs(choices) do
    if (choice.value .. " " .. (choice.label or "")):lower():find(typed:lower(), 1, true) then
      matches[#matches + 1] = choice
    end
  end
  return matches
end
