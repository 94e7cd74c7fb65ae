---@type table<string, fun(t: smith.Test)>
return {
  ["items are added and finished"] = function(t)
    t.tool("todo", { add = { "read", "fix" } })
    t.tool("todo", { finish = 1 })
    t.equal(t.command("todos"), "1. [x] read\n2. [ ] fix")
  end,

  ["a call that fails changes nothing"] = function(t)
    t.equal(t.tool("todo", { add = { "read" }, finish = 7 }).is_error, true)
    t.equal(t.command("todos"), "The list is empty.")
  end,
}
