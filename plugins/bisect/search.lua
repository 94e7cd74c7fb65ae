-- The search, apart from how a test is run. State k is the files after k steps.

---@class bisect.Verdict
---@field kind "found"|"passes"|"from start"|"flaky"
---@field state integer the first that fails, or where two runs disagreed

-- A test that passes now is run this often, since the user has presumably seen it fail.
local RUNS_TO_PASS = 3

---@param last integer the number of steps
---@param passes fun(state: integer): boolean
---@return bisect.Verdict
return function(last, passes)
  if passes(last) then
    for _ = 2, RUNS_TO_PASS do
      if not passes(last) then
        return { kind = "flaky", state = last }
      end
    end
    return { kind = "passes", state = last }
  end
  -- The start is tested only if the search leads there.
  local good, bad, latest = -1, last, last
  while bad - good > 1 do
    latest = math.floor((good + bad) / 2)
    if passes(latest) then
      good = latest
    else
      bad = latest
    end
  end
  -- Both sides run again. The latest comes first, which catches a test that fails every other time.
  local other = latest == good and bad or good
  for _, state in ipairs { latest, other >= 0 and other or last } do
    if passes(state) ~= (state == good) then
      return { kind = "flaky", state = state }
    end
  end
  return { kind = bad == 0 and "from start" or "found", state = bad }
end
