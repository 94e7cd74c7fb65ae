local output = require("tools.output")
local seen = require("tools.seen")

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "write",
    description = "Create a file and its directories, or replace a file that you have read. "
      .. "For part of a file, use edit.",
    parameters = {
      type = "object",
      properties = { path = { type = "string" }, content = { type = "string" } },
      required = { "path", "content" },
    },
    execute = function(args)
      local refusal, note = require("tools.missing").look_alike(smith, args.path)
      if refusal then
        return nil, refusal
      end
      local known = seen.get(smith, smith.fs.resolve(args.path) or args.path)
      local change, err = smith.fs.write(args.path, args.content, {
        keep_format = true,
        expect = known or "",
        explain = function(problem)
          if problem.kind == "encoding" then
            return output.wrong_encoding(args.path)
          end
          local why = known and " has changed since you read it" or " exists and you have not read it"
          return args.path .. why .. ". Nothing was written. Read it first, or use edit."
        end,
      })
      if not change then
        return output.failure(err)
      end
      seen.set(smith, change.path, change.hash)
      if change.hash == change.previous_hash then
        return args.path .. " already has this content."
      end
      local text = (change.previous_hash and "Replaced %s." or "Created %s."):format(args.path)
      return output.changed(output.with_notes(text, { note }), change)
    end,
  }
end
