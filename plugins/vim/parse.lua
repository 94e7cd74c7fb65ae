-- The grammar of a command: ["register] [count] [operator [count]] name [argument].

---@class vim.Command
---@field name string A motion, an object's i or a, or another command.
---@field count integer
---@field counted boolean
---@field operator? string
---@field register? string
---@field argument string The character after f, r or i, or what is searched for.
---@field typed? string What was then inserted, for the dot command.
---@field size? { lines: integer, columns: integer, mode: string } The selection that it acted on, likewise.

---@param words string
---@return table<string, boolean>
local function set(words)
  local all = {}
  for word in words:gmatch("%S+") do
    all[word] = true
  end
  return all
end

local operators = set("d c y > < g~ gu gU")
local take_char = set("f F t T r")
-- Each stands for an operator and its motion.
local short = { x = "dl", X = "dh", s = "cl", S = "c_", D = "d$", C = "c$", Y = "y_" }
local aliases = { left = "h", right = "l", up = "k", down = "j", home = "0", ["end"] = "$", delete = "x" }
aliases.backspace, aliases[" "], aliases.enter = "h", "l", "+"

-- A larger count is a slip, and would take long to paste.
local max_count = 9999

---Reads the keys that have been pressed since the last command.
---@param keys string[]
---@param visual boolean
---@return vim.Command? command nil while more keys must come
return function(keys, visual)
  local at, command = 0, { count = 1, counted = false, argument = "" }
  local function take()
    at = at + 1
    return keys[at]
  end
  local function counted_name()
    local digits, key = "", take()
    while key and key:find(digits == "" and "^[1-9]$" or "^%d$") do
      digits, key = digits .. key, take()
    end
    if digits ~= "" then
      command.count, command.counted = math.min(command.count * tonumber(digits), max_count), true
    end
    if key == "g" then return take() and "g" .. keys[at] end
    return aliases[key or ""] or key
  end

  local name = counted_name()
  if name == '"' then
    command.register = take()
    name = counted_name()
  end
  if not visual and short[name or ""] then
    command.operator, name = short[name]:sub(1, 1), short[name]:sub(2)
  elseif not visual and operators[name or ""] then
    local operator = name --[[@as string]]
    command.operator, name = operator, counted_name()
    if name == operator or name == operator:sub(2) then name = "_" end
  end
  if not name then return nil end
  if take_char[name] or (name == "i" or name == "a") and (visual or command.operator) then
    if not take() then return nil end
    command.argument = keys[at]
  elseif name == "/" or name == "?" then
    if keys[#keys] ~= "enter" then return nil end
    command.argument = table.concat(keys, "", at + 1, #keys - 1)
  end
  command.name = name
  return command --[[@as vim.Command]]
end
