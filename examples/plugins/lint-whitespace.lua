-- Implements the interface "linter", which lint.lua publishes.

---@param smith smith
return function(smith)
  smith.interfaces.implement {
    interface = "linter",
    version = 1,
    name = "whitespace",
    methods = {
      check = function(file)
        local findings, number = {}, 0
        for line in (file.text .. "\n"):gmatch("([^\n]*)\n") do
          number = number + 1
          if line:find("[ \t]\r?$") then
            findings[#findings + 1] = { line = number, message = "blank space ends the line" }
          end
        end
        return findings
      end,
    },
  }
end
