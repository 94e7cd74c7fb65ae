-- Judges one tool call. Deny wins over allow, and allow over ask. What no rule
-- names is allowed, and left to the sandbox.

local operands = require("permissions.operands")
local risks = require("permissions.risks")
local rules = require("permissions.rules")

---@class permissions.Judgement
---@field smith smith
---@field rules permissions.Rules
---@field denied string? why the call must not run
---@field needs string[] the policy rules that the user must grant first
---@field reasons string[] why
local Judgement = {}
Judgement.__index = Judgement

---@param why string
---@param ... string? policy rules
function Judgement:ask(why, ...)
  if why ~= self.reasons[#self.reasons] then
    self.reasons[#self.reasons + 1] = why
  end
  for _, rule in ipairs({ ... }) do
    self.needs[#self.needs + 1] = rule
  end
end

---Applies the rules for one tool to one subject.
---@param tool string
---@param subject string
---@param fits fun(glob: string, rule: permissions.Rule): any
---@param fits_exactly? fun(glob: string, rule: permissions.Rule): any the stricter test that an allow rule must pass
---@return boolean excused whether only an allow rule kept it from being asked
function Judgement:apply(tool, subject, fits, fits_exactly)
  local deny = rules.find(self.rules.deny, tool, fits)
  if deny then
    self.denied = self.denied or ("denied: the user's rule %s forbids `%s`"):format(deny.text, subject)
    return false
  end
  local ask = rules.find(self.rules.ask, tool, fits)
  -- Another agent's allow rule lifts only a rule of smith's that asks about every call of the tool.
  local own_only = ask and rules.find(self.rules.ask, tool, fits, function(rule)
    return rule.source or rule.glob
  end)
  if ask and not rules.find(self.rules.allow, tool, fits_exactly or fits, own_only and rules.is_own) then
    self:ask(("`%s` comes under the rule %s"):format(subject, ask.text), "run:" .. subject)
    return false
  end
  return ask ~= nil
end

---@param tool string
---@param path string
function Judgement:path(tool, path)
  self:apply(tool, tool .. " " .. path, rules.fits_path(self.smith, path))
end

---Reports whether a rule might apply to a command once its expansions are known.
---@param part smith.Part
---@return boolean
function Judgement:may_hide(part)
  local known = table.concat(part.words, " ", 1, part.dynamic - 1)
  ---@param glob string
  local function continues(glob)
    return known == "" or glob:sub(1, #known + 1) == known .. " "
  end
  return (rules.find(self.rules.deny, "bash", continues) or rules.find(self.rules.ask, "bash", continues)) ~= nil
    and not rules.find(self.rules.allow, "bash", rules.fits_command(part.text), rules.is_own)
end

---Applies the rules for bash to one command.
---@param part smith.Part
---@return boolean excused whether only an allow rule kept it from being asked
function Judgement:words(part)
  local written, plain = rules.fits_command(part.text), rules.fits_command(table.concat(part.words, " "))
  if part.text == "" then -- a bare redirection
    return rules.find(self.rules.ask, "bash", written) ~= nil
  end
  local asked = #self.needs
  local excused = self:apply("bash", part.text, function(glob, rule)
    return written(glob, rule) or plain(glob, rule)
  end, written)
  if part.dynamic and asked == #self.needs and self:may_hide(part) then
    self:ask(("what `%s` runs is known only when it runs"):format(part.text), "run:" .. part.text)
  end
  return excused
end

---@param part smith.Part
function Judgement:part(part)
  local smith = self.smith
  local excused = self:words(part)
  for _, target in ipairs(part.writes) do
    local path = operands.locate(smith, part, target).path
    if excused and not rules.find(self.rules.allow, "write", rules.fits_path(smith, path), rules.is_own) then
      self:ask("the command writes to " .. path, "run:write " .. path)
    end
    self:path("write", path)
  end
  for _, word in ipairs(operands.printed(smith, part)) do
    local decision = operands.locate(smith, part, word)
    if operands.is_secret(smith, decision) then
      self:ask(decision.path .. " " .. decision.reason, decision.rule)
    end
    self:path("read", decision.path)
  end
  local why, rule = risks.lasting(smith, part)
  if why then
    -- A redirection is no part of the text, and a grant must not cover another.
    local text = table.concat({ part.text, unpack(part.empties) }, " >")
    self:ask(("`%s` %s, which undo cannot take back"):format(text, why), "run:" .. text, rule)
  end
end

---@param line string
function Judgement:command(line)
  local parts, err = self.smith.shell.parse(line)
  if not parts then
    self:apply("bash", line, rules.fits_command(line))
    self:ask(("the command cannot be parsed (%s)"):format(err), "run:" .. line)
    return
  end
  for _, part in ipairs(parts) do
    self:part(part)
  end
end

-- What a result has in the place of a secret: "mask" in guillemets, before four hex digits.
local MASK = "\194\171mask\194\187"

---@param value any
---@return boolean
local function holds_mask(value)
  if type(value) ~= "table" then
    return type(value) == "string" and value:find(MASK, 1, true) ~= nil
  end
  for _, item in pairs(value) do
    if holds_mask(item) then
      return true
    end
  end
  return false
end

---Reports whether a call could save a stand-in. Those that an edit quotes from its file get their values back.
---@param tool string
---@param input table
---@return boolean
local function writes_mask(tool, input)
  if tool == "apply_patch" then -- its edits and writes are judged one by one
    return false
  elseif tool ~= "edit" or type(input.edits) ~= "table" or not holds_mask(input) then
    return holds_mask(input)
  end
  local quoted = ""
  for _, edit in ipairs(input.edits) do
    quoted = quoted .. tostring(edit.oldText) .. "\n"
  end
  for _, edit in ipairs(input.edits) do
    for stand_in in tostring(edit.newText):gmatch(MASK .. ".?.?.?.?") do
      if #stand_in < #MASK + 4 or not quoted:find(stand_in, 1, true) then
        return true
      end
    end
  end
  return false
end

---@param smith smith
---@param loaded permissions.Rules
---@param call { tool_name: string, input: table, read_only: boolean? }
---@return permissions.Judgement
return function(smith, loaded, call)
  local judgement = setmetatable({ smith = smith, rules = loaded, needs = {}, reasons = {} }, Judgement)
  local tool, path = call.tool_name, call.input.path
  if tool == "bash" then
    judgement:command(call.input.command)
  elseif type(path) == "string" then
    local access = call.read_only and "read" or "write"
    judgement:path(tool, path)
    if access ~= tool then
      judgement:path(access, path)
    end
    -- The tool would ask again about a path outside the project, so one question covers both.
    local decision = judgement.needs[1] and (tool == "write" or tool == "edit") and smith.policy.check("write", path)
    if decision and decision.verdict == "ask" and decision.rule then
      judgement:ask(decision.path .. " " .. decision.reason, decision.rule)
    end
  else
    judgement:apply(tool, tool, rules.fits_subject(tool, call.input))
  end
  if tool == "job" and type(call.input.input) == "string" then
    require("permissions.typed")(judgement, call.input)
  end
  if not call.read_only and writes_mask(tool, call.input) then
    local why = "the call holds %s, which is not the secret that it stands for, and could be saved in its place"
    judgement:ask(why:format(MASK), "run:write " .. MASK)
  end
  -- That an MCP tool only reads is its server's word.
  if tool:find("^mcp__") and smith.policy.state().read_only
    and not rules.find(loaded.allow, tool, rules.fits_nothing, rules.is_own) then
    local why = "read-only mode cannot hold %s, though its server says that it only reads"
    judgement:ask(why:format(tool), "run:" .. tool)
  end
  return judgement
end
