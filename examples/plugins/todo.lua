-- A todo list for the model, and /todos for the user. The list is branch state,
-- so going back in the history tree, or forking, takes it back too.

---@class Todo
---@field text string
---@field done? boolean

---@param todos Todo[]
---@return string
local function show(todos)
  local lines = {}
  for i, todo in ipairs(todos) do
    lines[i] = ("%d. [%s] %s"):format(i, todo.done and "x" or " ", todo.text)
  end
  return #lines > 0 and table.concat(lines, "\n") or "The list is empty."
end

---@param smith smith
return function(smith)
  smith.state.declare { name = "todos", scope = "branch" }

  ---@return Todo[]
  local function current()
    return smith.state.get("todos") or {}
  end

  smith.register_tool {
    name = "todo",
    description = "Keeps your list of steps. Adds and finishes items, and returns the list.",
    prompt_guidelines = { "Keep a todo list for work of more than three steps." },
    parameters = {
      type = "object",
      properties = {
        add = { type = "array", items = { type = "string" } },
        finish = { type = "integer", description = "The number of an item that is done" },
      },
    },
    execution_mode = "sequential", -- each call must see the list that the last one left
    execute = function(args)
      local todos = current()
      for _, text in ipairs(args.add or {}) do todos[#todos + 1] = { text = text } end
      if args.finish then
        if not todos[args.finish] then return nil, "There is no item " .. args.finish .. "." end
        todos[args.finish].done = true
      end
      smith.state.set("todos", todos)
      return show(todos)
    end,
  }

  smith.register_command {
    name = "todos",
    description = "Show the todo list",
    handler = function() return show(current()) end,
  }
end
