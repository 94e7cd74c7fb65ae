-- The tool with which OpenAI's models are trained to change files. The work is in patch.lua.

-- The parser checks the rest, and can say more about a mistake than a grammar can.
local GRAMMAR = [[
start: "*** Begin Patch\n" file+ "*** End Patch" "\n"?
file: "*** Add File: " LINE ("+" LINE)* | "*** Delete File: " LINE | ]] .. [[
"*** Update File: " LINE ("*** Move to: " LINE)? change*
change: ("@@" | " " | "-" | "+") LINE | "*** End of File\n"
LINE: /[^\n]*\n/]]

local DESCRIPTION = [[
Change files, all or none:
*** Begin Patch
*** Add File: PATH
+line
*** Delete File: PATH
*** Update File: PATH
*** Move to: PATH (optional)
@@ optional line above, such as def f():
 context (about 3 lines)
-old
+new
*** End Patch]]

---@param smith smith
return function(smith)
  smith.register_tool {
    name = "apply_patch",
    description = DESCRIPTION,
    parameters = { type = "object", properties = { input = { type = "string" } }, required = { "input" } },
    grammar = GRAMMAR,
    inactive = true,
    substitute = {
      tools = { "edit", "write" },
      models = { "gpt-[5-9]*", "gpt-[1-9][0-9].*", "*codex*" },
      calls = function(args)
        return require("tools.patch").equivalent_calls(smith, args.input)
      end,
    },
    execute = function(args)
      return require("tools.patch").apply(smith, args.input)
    end,
    render_call = function(args)
      return require("tools.patch").title(smith, args.input or args.patch or args.patchText)
    end,
  }
end
