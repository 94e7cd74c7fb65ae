-- `smith plugin test` runs each function in a new session, in an empty project.

---@type table<string, fun(t: smith.Test)>
return {
  ["the tool greets by name"] = function(t)
    t.equal(t.tool("greet", { who = "Ada" }).text, "Hello, Ada!")
  end,

  ["the command needs no name"] = function(t)
    t.equal(t.command("greet"), "Hello, you!")
  end,
}
