-- The attempts of a race, side by side.

---@type smith
local smith = require("smith")

local compare = {}

local ANSWER_CHARACTERS = 200

---@class race.Result
---@field session string
---@field status string
---@field answer string
---@field checks string[]
---@field cost number
---@field millis integer
---@field at_limit? boolean the cost limit stopped it

---@param text string
---@param characters integer
---@return string
function compare.shorten(text, characters)
  local cut = utf8.offset(text, characters + 1)
  return cut and cut <= #text and text:sub(1, cut - 1) .. "…" or text
end

---@param text string
---@return string
local function one_line(text)
  return compare.shorten((text:gsub("[%s%c]+", " ")), ANSWER_CHARACTERS)
end

---@param child smith.Delegated
---@return boolean
function compare.passed(child)
  local check = child.outcome.check
  return child.outcome.result == "done" and check ~= nil and check.verdict == "passed"
end

-- The parent's model gets this much of the winner's answer, and the session's state holds it for every attempt.
local KEPT_CHARACTERS = 3000

---@param child smith.Delegated
---@return race.Result
function compare.result(child)
  local outcome, checks = child.outcome, {}
  for i, check in ipairs(child.checks or { outcome.check }) do
    local verdict = check.verdict == "unknown" and "ran, with its exit code hidden" or check.verdict
    local stale = (check.files_changed_since or 0) > 0 and ", but files changed since" or ""
    checks[i] = ("`%s` %s%s"):format(one_line(check.command), verdict, stale)
  end
  local status = outcome.result == "aborted" and "stopped" or outcome.result
  return {
    session = child.session,
    status = compare.passed(child) and "passed" or status,
    answer = compare.shorten(status == "failed" and outcome.error or outcome.text or "", KEPT_CHARACTERS),
    checks = checks,
    cost = child.usage.cost,
    millis = child.millis,
    at_limit = outcome.limit == "cost" or nil,
  }
end

---@param results race.Result[]
---@return boolean
function compare.any_at_limit(results)
  for _, result in ipairs(results) do
    if result.at_limit then
      return true
    end
  end
  return false
end

---@param diff smith.Diff?
---@return string
local function stat(diff)
  if not diff or #diff.files == 0 then
    return diff and "no change" or "its tree is gone"
  end
  local added, removed = 0, 0
  for _, file in ipairs(diff.files) do
    added, removed = added + file.added, removed + file.removed
  end
  return ("%s +%d -%d"):format(#diff.files == 1 and "1 file" or #diff.files .. " files", added, removed)
end

---@class race.Row
---@field summary string
---@field details string[]
---@field diff? smith.Diff

---@param race race.Race
---@param results race.Result[]
---@return race.Row[]
function compare.rows(race, results)
  local rows = {}
  for i, attempt in ipairs(race.attempts) do
    local result, diff = results[i], smith.trees.diff(attempt.tree)
    local details = { result.answer:find("%S") and one_line(result.answer) or nil }
    -- An attempt that is stopped makes no report of its checks.
    local unchecked = result.status ~= "stopped" and "nothing was checked" or nil
    details[#details + 1] = result.checks[1] and table.concat(result.checks, "; ") or unchecked
    details[#details + 1] = ("session %s, tree %s"):format(result.session, attempt.tree)
    local cost = result.cost > 0 and (", $%.4f"):format(result.cost) or ""
    local summary = ("%s, %s%s, %.0f s"):format(result.status, stat(diff), cost, result.millis / 1000)
    rows[i] = { summary = summary, details = details, diff = diff }
  end
  return rows
end

---@param race race.Race
---@param rows race.Row[]
---@return string
function compare.text(race, rows)
  local lines = {}
  for i, row in ipairs(rows) do
    lines[i] = ("%s: %s\n    %s"):format(race.attempts[i].name, row.summary, table.concat(row.details, "\n    "))
  end
  return table.concat(lines, "\n")
end

---@param race race.Race
---@param rows race.Row[]
---@return integer? attempt
function compare.ask(race, rows)
  local options = {}
  for i, row in ipairs(rows) do
    options[i] = { value = tostring(i), label = race.attempts[i].name, description = row.summary }
  end
  local chosen = smith.ui.select {
    title = "Merge which attempt?",
    options = options,
    preview = function(value)
      local row = rows[tonumber(value)]
      local view = { { text = table.concat(row.details, "\n") } }
      for _, file in ipairs(row.diff and row.diff.files or {}) do
        local note = file.note and " (" .. file.note .. ")" or ""
        view[#view + 1] = { text = ("%s %s%s"):format(file.status, one_line(file.path), note), style = "bold" }
        view[#view + 1] = file.patch and { type = "diff", text = file.patch, path = file.path }
      end
      return view
    end,
  }
  return chosen and math.floor(tonumber(chosen) or 0)
end

return compare
