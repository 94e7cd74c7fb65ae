-- What is typed into a job may reach a shell, so the rules for bash apply to each line that is entered.

local rules = require("permissions.rules")

local KEYWORDS = { "if", "then", "elif", "else", "while", "until", "do", "!" }

---Returns the keys of the line that a job has been given so far.
---@param smith smith
---@param id string?
---@return string
local function unfinished(smith, id)
  local jobs = smith.jobs.list()
  for _, job in ipairs(jobs) do
    if job.id == id or not id and #jobs == 1 then
      return job.typed or ""
    end
  end
  return ""
end

---Judges the commands in a line that is only part of a shell's input, or is in another language.
---@param judgement permissions.Judgement
---@param line string
local function judge_fragments(judgement, line)
  for _, text in ipairs({ line:gsub("['\"\\]", ""), (line:gsub("['\"]", ";")) }) do
    for fragment in text:gmatch("[^;&|(){}`]+") do
      for _, keyword in ipairs(KEYWORDS) do
        fragment = fragment:gsub("^%s*" .. keyword .. "%s", "")
      end
      for _, part in ipairs(judgement.smith.shell.parse(fragment) or {}) do
        judgement:part(part)
      end
    end
  end
end

---Reports whether a line has keys that change it in ways that only the program knows, such as Up or Tab.
---@param line string
---@return boolean
local function is_edited(line)
  return line:gsub("^\t+", ""):find("%c") ~= nil
end

---@param judgement permissions.Judgement
---@param line string
local function judge_line(judgement, line)
  local function any()
    return true
  end
  local loaded = judgement.rules
  if is_edited(line) and (rules.find(loaded.deny, "bash", any) or rules.find(loaded.ask, "bash", any)) then
    local shown = line:gsub("%c", function(key)
      return ("\\%03o"):format(key:byte())
    end)
    judgement:ask("the line is edited with control keys, so the rules for bash cannot judge it", "run:" .. shown)
  end
  line = line:gsub("\27[[O][%d;]*[%a~]", ""):gsub("\t", " "):gsub("%c", "")
  local parts = judgement.smith.shell.parse(line)
  if not parts then
    return judge_fragments(judgement, line)
  end
  for _, part in ipairs(parts) do
    judgement:part(part)
  end
end

---@param judgement permissions.Judgement
---@param args { id: string?, input: string }
return function(judgement, args)
  local keys = (unfinished(judgement.smith, args.id) .. args.input):gsub("\r\n?", "\n"):gsub("\\\n", "")
  -- A line is judged before Enter too, since other keys can also run it. Ctrl-C discards it.
  for line, ending in keys:gmatch("\4*([^\n\3]*)([\n\3]?)") do
    if line:find("[^%c%s]") or line ~= "" and ending == "\n" then
      judge_line(judgement, line)
    end
  end
end
