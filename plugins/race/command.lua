-- Runs a race, and merges its winner.

local compare = require("race.compare")
local plan = require("race.plan")
---@type smith
local smith = require("smith")

-- More paths than this are only counted.
local MAX_PATHS = 40

local INSTRUCTIONS = "You work in a separate copy of the project, which is your working directory. Earlier messages "
  .. "may name paths in the original, which you cannot change: use the same files in your copy."

---@param files smith.MergedPath[]
---@return string
local function list(files)
  local lines = {}
  for i = 1, math.min(#files, MAX_PATHS) do
    local file = files[i]
    local line = file.reason and file.path .. ": " .. file.reason or ("%-8s %s"):format(file.status, file.path)
    lines[i] = "\n  " .. line:gsub("%c", "?")
  end
  return table.concat(lines) .. (#files > MAX_PATHS and ("\n  and %d more"):format(#files - MAX_PATHS) or "")
end

---@param ctx smith.Context
---@param text string
---@return string
local function fail(ctx, text)
  ctx.fail(text)
  return ""
end

---Spells a command for someone in the session, or at a shell.
---@param ctx smith.Context
---@param args string
---@return string
local function command(ctx, args)
  return ctx.has_ui() and "/race " .. args or ("smith --session %s -p '/race %s'"):format(ctx.session().id, args)
end

---Tells the session's own model what has been done.
---@param race race.Race
---@param n integer
---@param result race.Result
---@param operations string[]
---@param changed string
local function tell_model(race, n, result, operations, changed)
  local parts = {
    "The user had several models try this task, each in a copy of the project:\n" .. race.prompt,
    ("The attempt %s was chosen (%s). It said:\n%s"):format(race.attempts[n].name, result.status, result.answer),
  }
  parts[#parts + 1] = result.checks[1] and "Its checks: " .. table.concat(result.checks, "; ")
  parts[#parts + 1] = race.earlier
    and "It began at an earlier step of this conversation, and the changes made after that step were taken back."
    or nil
  parts[#parts + 1] = operations[1] and "These files have changed; read one again before you change it:" .. changed
    or "No file has changed."
  smith.send_message {
    type = "race_pick",
    operations = operations[1] and operations,
    data = { command = "/race --pick " .. n, attempt = n, name = race.attempts[n].name, prompt = race.prompt },
    content = table.concat(parts, "\n\n"),
  }
end

---@param ctx smith.Context
---@param race race.Race
---@param n integer
---@param results race.Result[]
---@param before string what has been said so far
---@return string
local function pick(ctx, race, n, results, before)
  local name, again = race.attempts[n].name, command(ctx, "--pick " .. n)
  local merge, err = smith.trees.merge(race.attempts[n].tree)
  if not merge then
    return fail(ctx, ("%s%s was not merged: %s"):format(before, name, err))
  elseif #merge.conflicts > 0 then
    local text = "%s%s was not merged, and no file was changed. Conflicts:%s\nMake both sides agree, and then: %s"
    return fail(ctx, text:format(before, name, list(merge.conflicts), again))
  end
  -- What a pick merged before a crash is part of this one.
  local operations, files = merge.earlier, merge.files
  operations[#operations + 1] = merge.operation
  if #operations > (merge.operation and 1 or 0) then
    files = (smith.vcs.diff { apply = operations } or merge).files --[[@as smith.MergedPath[] ]]
  end
  tell_model(race, n, results[n], operations, list(files))
  local text = operations[1] and ("Merged %s:%s\n/undo takes this back."):format(name, list(files))
    or ("Chose %s, which has nothing to merge."):format(name)
  if #merge.failed > 0 then
    return fail(ctx, ("%s%s\nBut these could not be written:%s"):format(before, text, list(merge.failed)))
  end
  local answer = results[n].answer:find("%S") and "\n\n" .. results[n].answer or ""
  return ("%s%s To remove the race's trees: %s%s"):format(before, text, command(ctx, "--discard"), answer)
end

---Compares the attempts, and merges the winner or the one that the user picks.
---@param ctx smith.Context
---@param race race.Race
---@param results race.Result[]
---@param winner? integer
---@return string
local function decide(ctx, race, results, winner)
  local rows = compare.rows(race, results)
  local text, any_good = compare.text(race, rows) .. "\n\n", false
  for _, result in ipairs(results) do
    any_good = any_good or result.status == (race.check and "passed" or "done")
  end
  winner = winner or compare.ask(race, rows)
  if winner then
    return pick(ctx, race, winner, results, text)
  end
  local advice = "%sNothing is merged. To read an attempt's diff: %s diff TREE\nTo merge one: %s"
  text = advice:format(text, ctx.has_ui() and "/worktree" or "smith worktree", command(ctx, "--pick N"))
  if compare.any_at_limit(results) then
    local again = ctx.has_ui() and "/race --resume" or command(ctx, "--resume") .. " --max-cost N"
    text = ("%s\nTo continue with a higher limit, which counts what is spent: %s"):format(text, again)
  end
  return any_good and text or fail(ctx, ("No attempt %s.\n%s"):format(race.check and "passed" or "finished", text))
end

---Removes the trees of one race or, without an id, of all the project's races.
---@param id? string
---@return string? output
---@return string? err
local function discard(id)
  local removed, others, problem = 0, 0, nil
  for _, tree in ipairs(assert(smith.trees.list(true))) do
    local owner = plan.race_of(tree.name)
    if owner and owner == (id or owner) then
      local _, err = smith.trees.remove(tree.name, true)
      removed, problem = removed + 1, problem or err
    elseif owner then
      others = others + 1
    end
  end
  local rest = others > 0 and (" Other races have %d more, which `/race --discard all` removes."):format(others) or ""
  local text = ("Trees removed: %d. `smith show ID` still reads their sessions.%s"):format(removed, rest)
  return not problem and text or nil, problem
end

---Runs the attempts, or continues them. Trees and children that exist already are found by their names.
---@param ctx smith.Context
---@param race race.Race
---@return string? output
---@return string? err
local function run(ctx, race)
  ctx.resume_with("--resume")
  local tasks, winner = {}, nil
  for i, attempt in ipairs(race.attempts) do
    ctx.progress("Copying the project for " .. attempt.name)
    local tree, err = smith.trees.create { name = attempt.tree, revert = race.revert, rewind = true }
    if not tree then
      return nil, err
    elseif i == 1 and tree.caveats then
      smith.ui.notify("that step is not known in full: " .. table.concat(tree.caveats, "; "), "warning")
    end
    tasks[i] = {
      id = attempt.tree,
      name = attempt.name,
      prompt = race.prompt,
      from = race.from,
      instructions = INSTRUCTIONS,
      model = attempt.model,
      thinking = attempt.thinking,
      worktree = attempt.tree,
      check = race.check,
      eager = true,
    }
  end
  local children, err = smith.agent.run_all {
    tasks = tasks,
    on_end = function(i, child)
      winner = compare.passed(child) and i or nil
      return winner ~= nil
    end,
  }
  if not children then
    return nil, err
  end
  local results = {}
  for i, child in ipairs(children) do
    results[i] = compare.result(child)
  end
  smith.state.set("results", { race = race.id, attempts = results })
  if ctx.aborted() then
    return fail(ctx, "The race was stopped, and nothing is merged. /race compares what the attempts have done.")
  end
  return decide(ctx, race, results, winner)
end

---Does what needs the latest race: with no words, it shows that.
---@param ctx smith.Context
---@param option string
---@param value string
---@return string? output
---@return string? err
local function follow_up(ctx, option, value)
  local race, picked = plan.latest(ctx)
  if not race then
    return nil, "this branch has had no race; start one with /race MODEL,MODEL PROMPT"
  end
  local saved = smith.state.get("results")
  local results = saved and saved.race == race.id and saved.attempts
  if option == "--discard" then
    ctx.resume_with("--discard") -- so that one that was cut off is resumed no more
    return discard(race.id)
  elseif option == "--resume" and (not results or not picked and compare.any_at_limit(results)) then
    return run(ctx, race)
  elseif not results then
    return nil, "the race has not ended; continue it with " .. command(ctx, "--resume")
  elseif picked and option == "--pick" then
    return nil, ("%s is merged already; /undo takes that back"):format(race.attempts[picked].name)
  elseif picked then
    return ("%s\n\n%s is merged."):format(compare.text(race, compare.rows(race, results)), race.attempts[picked].name)
  elseif option ~= "--pick" then
    return decide(ctx, race, results)
  end
  local n = tonumber(value:match("^#?(%d+)$") or "")
  if not race.attempts[n] then
    return nil, ("--pick takes the number of an attempt, from 1 to %d"):format(#race.attempts)
  end
  return pick(ctx, race, n --[[@as integer]], results, "")
end

---@param line string
---@param ctx smith.Context
return function(line, ctx)
  local option, value = line:match("^%s*(%S*)%s*(.*)$")
  if not ctx.is_idle() then
    return nil, "the agent is working; wait for it or abort it first"
  elseif option == "--discard" and value:find("^all%s*$") then
    ctx.resume_with("--discard all")
    return discard()
  elseif option == "--pick" or value == "" and (option == "" or option == "--resume" or option == "--discard") then
    return follow_up(ctx, option, value:match("^.*%S") or "")
  elseif smith.policy.state().read_only then
    return nil, "a race changes files, so it cannot run in plan mode; /plan off ends that"
  end
  ctx.abandon() -- so that the attempts learn what became of calls that a crash cut off
  local race, err = plan.new(line:match("^%s*(.*)$"), ctx)
  if not race then
    return nil, err
  end
  smith.append_entry("race", race)
  return run(ctx, race)
end
