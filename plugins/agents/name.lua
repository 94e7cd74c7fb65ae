-- What the user sees a sub-agent called.

local MAX_WORDS, MAX_CHARACTERS = 3, 28

---Joins a text's first words with hyphens. A name is part of the sub-agent's questions, so it must not read as prose.
---@param text any
---@return string?
local function slug(text)
  local words = {}
  for word in (type(text) == "string" and text or ""):gmatch("[^%s%p%c]+") do
    words[#words + 1] = word:lower()
    if #words == MAX_WORDS then
      break
    end
  end
  local name = table.concat(words, "-")
  local excess = utf8.offset(name, MAX_CHARACTERS + 1)
  return words[1] and (excess and name:sub(1, excess - 1) or name)
end

---Returns the name that the model gave, or else the profile's, or else the start of the prompt.
---@param args { name: any, profile: any, prompt: any }
---@return string
return function(args)
  return slug(args.name) or type(args.profile) == "string" and args.profile or slug(args.prompt) or "sub-agent"
end
