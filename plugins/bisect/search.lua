-- The search, apart from how a test is run. State k is the files after k steps.

---@class bisect.Verdict
---@field kind "found"|"passes"|"from start"|"flaky"
---@field state integer the first that fails, or where two runs disagreed
---@field today? boolean the runs had the tests as they are now

---@class bisect.Search
---@field last integer the number of steps
---@field passes fun(state: integer, today: boolean?): boolean
---@field changes_tests table<integer, boolean> by step
---@field has_tests boolean the session has changed a file that holds tests
---@field fails_alike fun(): boolean whether the test fails at the start as it does now

-- A test that passes now is run this often, since the user has presumably seen it fail.
local RUNS_TO_PASS = 3
-- How many more states are tried for one that passes, if the test did not work at the start.
local EXTRA_STATES = 24

---Lists the states between the start and the end, each halfway between two that came before it.
---@param last integer
---@return integer[]
local function spread(last)
  local states, gaps = {}, { { 0, last } }
  for _, gap in ipairs(gaps) do
    local middle = math.floor((gap[1] + gap[2]) / 2)
    if middle > gap[1] then
      states[#states + 1] = middle
      gaps[#gaps + 1] = { middle, gap[2] }
      gaps[#gaps + 1] = { gap[1], middle }
    end
  end
  return states
end

---One search, with the tests of each step or with those of today.
---@class bisect.Attempt
---@field today? boolean
---@field good integer the latest state that is known to pass, or -1
---@field bad integer the first after it that is known to fail
---@field latest integer the state that ran last
---@field failed table<integer, boolean>

---@param s bisect.Search
---@param a bisect.Attempt
local function narrow(s, a)
  while a.bad - a.good > 1 do
    a.latest = math.floor((a.good + a.bad) / 2)
    if s.passes(a.latest, a.today) then
      a.good = a.latest
    else
      a.bad, a.failed[a.latest] = a.latest, true
    end
  end
end

---@param s bisect.Search
---@param today? boolean
---@return bisect.Attempt
local function bisect(s, today)
  -- The start is tested only if the search leads there.
  local a = { today = today, good = -1, bad = s.last, latest = s.last, failed = { [s.last] = true } }
  narrow(s, a)
  return a
end

---Looks for a state that passes between those that have failed: a test of new code passes only once that is written.
---@param s bisect.Search
---@param a bisect.Attempt
local function widen(s, a)
  local left = EXTRA_STATES
  for _, state in ipairs(spread(s.last)) do
    if a.good >= 0 or left == 0 then
      return
    elseif not a.failed[state] then
      left, a.latest = left - 1, state
      if s.passes(state, a.today) then
        a.good, a.bad = state, state + 1
        while not a.failed[a.bad] do
          a.bad = a.bad + 1
        end
        narrow(s, a)
      else
        a.failed[state] = true
      end
    end
  end
end

---Runs both sides again. The latest comes first, which catches a test that fails every other time.
---@param s bisect.Search
---@param a bisect.Attempt
---@return bisect.Verdict
local function confirm(s, a)
  local first, second = a.bad, a.good >= 0 and a.good or s.last
  if a.latest == a.good then
    first, second = second, first
  end
  for _, state in ipairs { first, second } do
    if s.passes(state, a.today) ~= (state == a.good) then
      return { kind = "flaky", state = state, today = a.today }
    end
  end
  return { kind = a.good < 0 and "from start" or "found", state = a.bad, today = a.today }
end

---@param s bisect.Search
---@return bisect.Verdict
return function(s)
  if s.passes(s.last) then
    for _ = 2, RUNS_TO_PASS do
      if not s.passes(s.last) then
        return { kind = "flaky", state = s.last }
      end
    end
    return { kind = "passes", state = s.last }
  end
  local plain = bisect(s)
  -- A new test may only have revealed what an earlier step broke.
  if s.has_tests and (plain.good < 0 or s.changes_tests[plain.bad]) then
    local today = bisect(s, true)
    widen(s, today)
    if today.good >= 0 then
      return confirm(s, today)
    end
  end
  if plain.good < 0 and (s.has_tests or not s.fails_alike()) then
    widen(s, plain)
  end
  return confirm(s, plain)
end
