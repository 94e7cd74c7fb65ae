-- Finds the change to review, and runs the reviewer.

local smith = require("smith")

-- How much of a diff the reviewer is handed. It reads the other files itself.
local MAX_DIFF = 200 * 1024

local INSTRUCTIONS = [[
You review a change to code, and can only read. Look for what the change breaks: wrong results, lost data, security
holes, races, missed callers, and tests that prove nothing. Read the code around it to confirm each fault. Leave out
matters of taste, and faults that were there before. Report the worst first, each with its file and line, the case in
which it fails, and the fix. If you find none, say so.]]

---@param ... string
---@return string? output nil if git failed
---@return string? err
local function git(...)
  local options = { cwd = smith.fs.places().project, masked = true }
  local result, err = smith.exec({ "git", "-c", "core.quotePath=false", ... }, options)
  if not result or result.exit_code ~= 0 then
    return nil, err or result and result.stderr:match("[^\n]*")
  end
  return (result.stdout:gsub("\n$", ""))
end

---@param name string
---@return boolean
local function is_commit(name)
  return git("rev-parse", "--quiet", "--verify", "--end-of-options", name .. "^{commit}") ~= nil
end

---A branch is compared with the main one. Naming the main one means the current branch's changes to it.
---@param branch string
---@return string range
local function branch_range(branch)
  local main = git("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
    or is_commit("main") and "main" or is_commit("master") and "master"
  if not main or main:gsub("^origin/", "") == branch:gsub("^origin/", "") then
    return branch .. "...HEAD"
  end
  return main .. "..." .. branch
end

---Returns what a word names, and the git command that shows it.
---@param word string
---@return string? subject
---@return string[]? command
local function resolve(word)
  local from, to = word:match("^([^-].-)%.%.%.?(.*)$")
  if from and is_commit(from) and is_commit(to == "" and "HEAD" or to) then
    return "the changes in " .. word, { "diff", word }
  elseif word == "" or not is_commit(word) then
    return nil
  end
  local ref = not word:find("^HEAD") and git("rev-parse", "--symbolic-full-name", word) or ""
  if ref:find("^refs/heads/") or ref:find("^refs/remotes/") then
    local range = branch_range(word)
    return "the changes in " .. range, { "diff", range }
  end
  return "the commit " .. word, { "show", "--first-parent", word }
end

---@param command string[]
---@param format string
---@return string? text
---@return string? err
local function show(command, format)
  local words = { command[1], "--no-color", "--no-ext-diff", "--no-textconv", format, "--src-prefix=a/",
    "--dst-prefix=b/", unpack(command, 2) }
  words[#words + 1] = "--"
  return git(unpack(words))
end

---Takes out the changes to files that the model may not read.
---@param diff string
---@return string
local function readable(diff)
  local root, parts, hidden = smith.fs.places().project, {}, false
  for line in (diff .. "\n"):gmatch("[^\n]*\n") do
    local old, new = line:match('^diff %-%-git "?a/(.-)"? "?b/(.-)"?\n')
    if old then
      hidden = false
      for _, path in ipairs { root .. "/" .. old, root .. "/" .. new } do
        hidden = hidden or smith.policy.check("read", path).verdict ~= "allow"
          or smith.interfaces.call("permissions", "rules", "forbids_reading", path) ~= ""
      end
      parts[#parts + 1] = hidden and line .. "[Left out: the file is protected.]\n" or nil
    end
    parts[#parts + 1] = not hidden and line or nil
  end
  return table.concat(parts)
end

---@param args string
---@return string? prompt
---@return string subject or else why there is nothing to review
local function prompt_for(args)
  local inside, failure = git("rev-parse", "--git-dir")
  if not inside then
    return nil, "/review needs a git repository: " .. tostring(failure)
  end
  local word, focus = args:match("^(%S*)%s*(.*)$")
  local subject, command = resolve(word)
  local new_files = ""
  if not subject and word ~= "" and focus == "" then
    return nil, ("%s is no commit or branch; to give a focus, write several words"):format(word)
  elseif not subject or not command then
    local base = is_commit("HEAD") and "HEAD" or git("hash-object", "-t", "tree", "/dev/null")
    subject, command, focus = "the uncommitted work", { "diff", base }, args
    new_files = git("ls-files", "--others", "--exclude-standard") or ""
  end
  local diff, err = show(command, "--patch")
  if not diff or diff == "" and new_files == "" then
    return nil, err or ("there is nothing to review in %s"):format(subject)
  elseif #diff > MAX_DIFF then
    local cut = "%s\n[The diff is cut short. Read the other files:]\n%s"
    diff = cut:format(diff:sub(1, MAX_DIFF), (show(command, "--name-status") or ""):sub(1, MAX_DIFF))
  end
  local parts = { ("Review %s. Paths start at %s, whose files may be at another commit."):format(subject,
    smith.fs.places().project) }
  parts[#parts + 1] = focus ~= "" and "The user asks: " .. focus or nil
  parts[#parts + 1] = new_files ~= "" and "Read these new files too:\n" .. new_files:sub(1, MAX_DIFF) or nil
  parts[#parts + 1] = diff ~= "" and "<diff>\n" .. readable(diff) .. "</diff>" or nil
  return table.concat(parts, "\n\n"), subject
end

---@param args string
---@param ctx smith.Context
---@return string? review
---@return string? err
return function(args, ctx)
  local prompt, subject = prompt_for(args)
  if not prompt then
    return nil, subject
  end
  ctx.progress("Reviewing " .. subject)
  local child, err = smith.agent.run {
    name = "review", prompt = prompt, instructions = INSTRUCTIONS, tools = { "read", "grep", "find", "ls" },
  }
  if not child or child.outcome.result ~= "done" then
    return nil, "the review did not finish: " .. (child and (child.outcome.error or child.outcome.result) or err)
  end
  local review = child.outcome.text or ""
  smith.send_message { content = ("The user had %s reviewed:\n%s"):format(subject, review), hidden = true }
  return review
end
