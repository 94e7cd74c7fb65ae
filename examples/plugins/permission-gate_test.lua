---@type table<string, fun(t: smith.Test)>
return {
  ["a lock file cannot be written"] = function(t)
    local result = t.tool("write", { path = "Cargo.lock", content = "" })
    assert(result.is_error and result.text:find("Lock files are generated"), result.text)
  end,

  ["a push inside a chain needs a yes"] = function(t)
    local result = t.tool("bash", { command = "true && git push" })
    assert(result.is_error and result.text:find("publishes your work"), result.text)
  end,
}
