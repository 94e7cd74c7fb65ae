-- Saves the body of each request to a provider, and the head of its response, as
-- payloads/SESSION/N-request.json and N-response.json. --payload-dir chooses another folder.
-- The files hold the whole conversation, so keep them out of version control.

---@param smith smith
return function(smith)
  smith.register_flag { name = "payload-dir", default = "payloads", description = "where requests are saved" }

  ---@param ctx smith.Context
  ---@param kind string
  ---@param value table
  local function save(ctx, kind, value)
    local folder = smith.get_flag("payload-dir") .. "/" .. ctx.session().id
    local path = ("%s/%04d-%s.json"):format(folder, smith.state.get("count"), kind)
    assert(smith.fs.write(path, smith.json.encode(value, { indent = true }) .. "\n"))
  end

  smith.on("before_provider_request", function(event, ctx)
    smith.state.set("count", (smith.state.get("count") or 0) + 1)
    save(ctx, "request", event.payload)
  end)

  smith.on("after_provider_response", function(event, ctx)
    save(ctx, "response", event)
  end)
end
