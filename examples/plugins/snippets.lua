-- Completes ;name in the editor to a phrase that you often type.

local PHRASES = {
  explain = "Explain the cause before you change anything.",
  small = "Make the smallest change that works.",
  tests = "Write a failing test first, then make it pass.",
}

---@param smith smith
return function(smith)
  local names = {}
  for name in pairs(PHRASES) do
    names[#names + 1] = name
  end
  table.sort(names)

  smith.ui.add_autocomplete {
    trigger = ";",
    complete = function(typed)
      local choices = {}
      for i, match in ipairs(smith.fuzzy(typed, names)) do
        local name = names[match.index]
        choices[i] = { value = PHRASES[name] .. " ", label = ";" .. name, description = PHRASES[name] }
      end
      return choices
    end,
  }
end
