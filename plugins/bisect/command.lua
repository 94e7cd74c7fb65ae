-- Runs a bisection, and reports it.

local find_steps = require("bisect.steps")
local find_tests = require("bisect.tests")
local search = require("bisect.search")
---@type smith
local smith = require("smith")

local OUTPUT_LINES, OUTPUT_BYTES, PROMPT_CHARACTERS = 15, 2000, 300

---@param text string
---@return string
local function one_line(text)
  text = text:gsub("[%s%c]+", " ")
  local cut = utf8.offset(text, PROMPT_CHARACTERS + 1)
  return cut and cut <= #text and text:sub(1, cut - 1) .. "…" or text
end

---Describes a run that failed.
---@param run smith.ExecResult
---@return string
local function failure(run)
  local lines = {}
  for line in run.stdout:sub(-OUTPUT_BYTES):gsub("^[\128-\191]+", ""):gmatch("[^\n]+") do
    lines[#lines + 1] = "  " .. line
  end
  for _, denial in ipairs(run.denials) do
    lines[#lines + 1] = "  sandbox: " .. denial.reason
  end
  local how = run.timed_out and "timed out" or run.signal and "was ended by " .. run.signal
  local output = table.concat(lines, "\n", math.max(1, #lines - OUTPUT_LINES + 1))
  return ("The test %s%s"):format(how or ("exited with " .. run.exit_code), output == "" and "." or ":\n" .. output)
end

---@class bisect.Tester
---@field command string
---@field tree string
---@field steps bisect.Step[]
---@field tests string[] the files that a run with today's tests keeps
---@field tried table<integer, boolean> by state
---@field runs integer
---@field failures table<integer, smith.ExecResult> by state
---@field caveats table<string, boolean>

---Runs the test in a fresh tree, so that no run sees what another has left.
---@param t bisect.Tester
---@param state integer
---@param today? boolean
---@return boolean passed
local function test(t, state, today)
  local later = {}
  for i = state + 1, #t.steps do
    for _, id in ipairs(t.steps[i].operations) do
      later[#later + 1] = id
    end
  end
  t.runs, t.tried[state] = t.runs + 1, true
  smith.ui.set_status("bisect", ("bisect: run %d, after step %d of %d"):format(t.runs, state, #t.steps))
  local keep = today and t.tests or nil
  local tree, err = smith.trees.create { name = t.tree, revert = later, keep = keep, scratch = true }
  local run
  if tree then
    run, err = smith.trees.exec(t.tree, t.command, { for_model = true })
    smith.trees.remove(t.tree)
  end
  if not tree or not run or run.aborted then
    error({ message = err or "the bisection was aborted" })
  end
  for _, caveat in ipairs(tree.caveats or {}) do
    t.caveats[caveat] = true
  end
  local passed = run.exit_code == 0 and not run.signal and not run.timed_out
  t.failures[state] = not passed and run or t.failures[state]
  return passed
end

---@param t bisect.Tester
---@return boolean
local function fails_alike(t)
  ---@param state integer
  ---@return string
  local function shape(state)
    return (failure(t.failures[state]):gsub("%d+", "")) -- timings and line numbers differ
  end
  return shape(0) == shape(#t.steps)
end

---@param operations string[]
---@return string
local function patch(operations)
  local lines = {}
  for _, file in ipairs(assert(smith.vcs.diff { apply = operations }).files) do
    local note = file.note and " (" .. file.note .. ")" or ""
    lines[#lines + 1] = ("%s %s +%d -%d%s"):format(file.status, one_line(file.path), file.added, file.removed, note)
    lines[#lines + 1] = file.patch and file.patch:sub(1, -2)
  end
  return table.concat(lines, "\n")
end

---@param t bisect.Tester
---@param verdict bisect.Verdict
---@return string
local function report(t, verdict)
  local state, step, lines = verdict.state, t.steps[verdict.state], nil
  if verdict.kind == "passes" then
    lines = { ("The test passes on the files as they are now (%d runs), so there is nothing to find."):format(t.runs) }
  elseif verdict.kind == "flaky" then
    local text = "The test is flaky: it both passed and failed on the same files, after step %d of %d."
    lines = { text:format(state, #t.steps), failure(t.failures[state]) }
  elseif verdict.kind == "from start" then
    local text = "The test fails from the start: it also fails with all %d of this session's steps taken back."
    local tried = 0
    for _ in pairs(t.tried) do
      tried = tried + 1
    end
    text = text .. " It passed at none of the %d points that were tried%s."
    lines = {
      text:format(#t.steps, tried, t.tests[1] and ", with the tests of then or of today" or ""),
      failure(t.failures[state]),
    }
  else
    lines = {
      ("Step %d of %d broke the test (%d runs, of which 2 were to confirm it)."):format(state, #t.steps, t.runs),
      ("Call:   %s (entry %s)"):format(one_line(step.call), step.entry),
      "Prompt: " .. one_line(step.prompt),
      patch(step.operations),
      failure(t.failures[state]),
    }
    if verdict.today then
      table.insert(lines, 2, "Each run had these as they are today: " .. one_line(table.concat(t.tests, ", ")))
    elseif select(2, find_tests({ step }, ""))[1] then
      table.insert(lines, 2, "It changed the tests, and today's tests passed at no step that was tried.")
    end
  end
  local caveats = {}
  for caveat in pairs(t.caveats) do
    caveats[#caveats + 1] = "Not known in full: " .. one_line(caveat)
  end
  table.sort(caveats)
  lines[#lines + 1] = caveats[1] and table.concat(caveats, "\n")
  return table.concat(lines, "\n")
end

---@param ctx smith.Context
---@param text string
---@return string
local function fail(ctx, text)
  ctx.fail(text)
  return ""
end

---Takes back one step, and keeps those that came after it.
---@param ctx smith.Context
---@param step { call: string, operations: string[] }
---@param before string what has been found
local function revert(ctx, step, before)
  local result, err = smith.vcs.restore { revert = step.operations, title = "/bisect --revert" }
  if not result then
    return fail(ctx, before .. "It was not reverted: " .. err)
  end
  local done, left = {}, {}
  for _, file in ipairs(result.files) do
    local line = file.reason and file.path .. ": " .. file.reason or file.action .. " " .. file.path
    table.insert(file.reason and left or done, "\n  " .. one_line(line))
  end
  if #left > 0 then
    if result.operation then -- half of a call may be worse than all of it
      assert(smith.vcs.restore { revert = { result.operation }, title = "a revert that conflicted" })
    end
    return fail(ctx, before .. "It cannot be reverted alone, so the files are as they were:" .. table.concat(left))
  elseif not result.operation then
    return before .. "Its changes are already gone."
  end
  local text = ("Reverted `%s` alone:%s"):format(one_line(step.call), table.concat(done))
  smith.send_message {
    type = "bisect",
    hidden = true,
    operations = { result.operation },
    data = { command = "/bisect --revert" },
    content = "The user found the call that broke a test. " .. text .. "\nRead a file again before you change it.",
  }
  return before .. text .. "\n/undo takes this back."
end

---@param line string
---@param ctx smith.Context
return function(line, ctx)
  local rest, reverts = (line .. " "):gsub("^%s*%-%-revert%s", "")
  local command = rest:gsub("^%s*%-%-%s", ""):match("^%s*(.-)%s*$")
  if not ctx.is_idle() then
    return nil, "the agent is working; wait for it or abort it first"
  elseif command == "" then
    local culprit = reverts > 0 and smith.state.get("culprit")
    if not culprit then
      return nil, "give the test to run, as in /bisect go test ./..."
    end
    return revert(ctx, culprit, "")
  end
  local steps, err = find_steps(ctx)
  if not steps or #steps == 0 then
    return nil, err or "no call of this session has changed a file, so there is nothing to bisect"
  end
  local name = "bisect-" .. ctx.session().id:gsub("%W", ""):sub(-16)
  local tests, changes_tests = find_tests(steps, command)
  ---@type bisect.Tester
  local t =
    { command = command, tree = name, steps = steps, tests = tests, runs = 0, tried = {}, failures = {}, caveats = {} }
  smith.trees.remove(name) -- a crash may have left it
  local ok, verdict = pcall(search, {
    last = #steps,
    has_tests = #tests > 0,
    changes_tests = changes_tests,
    passes = function(state, today)
      return test(t, state, today)
    end,
    fails_alike = function()
      return fails_alike(t)
    end,
  })
  smith.ui.set_status("bisect", nil)
  if not ok then
    return nil, type(verdict) == "table" and rawget(verdict, "message") or tostring(verdict)
  end
  local text, step = report(t, verdict), verdict.kind == "found" and steps[verdict.state]
  smith.state.set("culprit", step and { call = step.call, operations = step.operations } or nil)
  if not step then
    return fail(ctx, text)
  elseif reverts > 0 or ctx.has_ui() and smith.ui.confirm { title = "Revert this call alone?", message = text } then
    return revert(ctx, step, text .. "\n")
  end
  return text .. "\nTo revert this call alone: /bisect --revert, or smith bisect --revert"
end
