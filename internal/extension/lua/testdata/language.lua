-- What gopher-lua's compiler and VM get wrong when left alone. language.txt is what LuaJIT prints.

local function many(...) return ... end

do -- multiple assignment
  local a, b, c = 1, 2, 3
  a, b = b, a
  print("swap", a, b)
  a, b, c = c, a, b
  print("rotate", a, b, c)
  local t, i = { 1, 2, 3 }, 1
  i, t[i] = i + 1, 20
  print("index first", i, t[1], t[2])
  t[1], t[3] = t[3], t[1]
  print("swap fields", t[1], t[3])
  t.x, a, G, t.y = a, b, c, 4
  print("mixed targets", t.x, a, G, t.y)
  a, b, c = many(7, 8)
  print("short", a, b, c)
  a = 5, many(6)
  print("long", a)
  local node = { next = { value = 2 } }
  local head = node
  node, node.next = node.next, nil
  print("unlink", node.value, head.next)
end

do -- assignment to the last parameter
  local function trim(s)
    local before = "kept"
    s = string.format("<%s>", s)
    s = s:upper()
    s = s and many(s) or before
    return s, before
  end
  print("parameter", trim("x"))
  local function first(...)
    local a, b = 1, 2
    a = ...
    return a, b
  end
  print("vararg", first(9, 8))
end

do -- logic that reads its own target
  local a, b = 1, false
  a = (b or nil) and 2 or a
  b = (a and b) or (not a)
  print("logic", a, b)
end

do -- scope
  local f = function() return "outer" end
  local f = function() return f() end
  print("local function value", f())
  local arg = "mine"
  print("arg", (function(...) return arg end)(1))
  print("one value", (function() local _ = { 1, 2, 3 } return (many(1, 2)) end)())
  print("concat result", (function(a) local b = a .. a .. a .. a return a .. b end)("x"))
end

do -- upvalues across errors
  local n = 0
  local function bump() n = n + 1 end
  pcall(error, "x")
  bump()
  pcall(function() local t = nil; return t.x end)
  bump()
  xpcall(function() error({}) end, function() bump() end)
  coroutine.resume(coroutine.create(function() bump() error("y") end))
  print("after errors", n)
  local escaped
  pcall(function() local v = "alive" escaped = function() return v end error("z") end)
  pcall(function() local p, q = "other", "values" return p, q end)
  print("escaped", escaped())
end

do -- upvalues across goto and break
  local n, fs = 0, {}
  local function bump() n = n + 1 end
  for i = 1, 3 do
    local v = i * 10
    fs[#fs + 1] = function() return v end
    if i == 2 then goto continue end
    bump()
    ::continue::
  end
  print("goto", n, fs[1](), fs[2](), fs[3]())
  local kept
  while true do
    do local v = "inner" kept = function() return v end break end
  end
  local other, more = "other", "more"
  print("break", kept(), other, more)
  local i = 0
  ::again::
  local copy = i
  fs[i] = function() return copy end
  i = i + 1
  if i < 3 then goto again end
  print("backward", fs[0](), fs[1](), fs[2]())
end

do -- jumps onto jumps
  local n = 0
  repeat
    if false then n = 100 end
    n = n + 1
  until n == 3
  while false or n < 6 do n = n + 1 end
  while not true or n < 9 do n = n + 1 end
  print("jumps", n)
end

do -- generic for
  local function counter(limit)
    local i = 0
    return function(state, control) i = i + 1 if i <= limit then return i, state, control end end
  end
  do local _, _, _, _ = "stale", "stale", "stale", "stale" end
  local iterator = counter(1)
  for i, state, control in iterator do print("for", i, state, control) end
  for k in next, many({ 5 }) do print("for next", k) end
end

do -- constructors
  local t = { 1, 2, key = many(3, 4, 5) }
  print("keyed call", #t, t.key)
  for _, size in ipairs({ 49, 50, 100, 26000 }) do
    local items = string.rep("7,", size)
    local tail = loadstring("local many = ... return {" .. items .. "many(8, 9)}")(many)
    local keyed = loadstring("local many = ... return {" .. items .. "k = many(8), 9}")(many)
    print("long list", size, #tail, tail[1], tail[size], tail[size + 1], #keyed, keyed[1], keyed[size + 1], keyed.k)
  end
end

do -- a table as a stack
  local stack, sum = { name = "kept" }, 0
  for i = 1, 100000 do stack[i] = i end
  while #stack > 1 do
    sum = sum + stack[#stack]
    stack[#stack] = nil
  end
  stack[#stack + 1] = "top"
  print("stack", sum, #stack, stack[2], stack.name)
end

do -- coroutines
  local co = coroutine.create(function(a)
    local ok, b, c = pcall(function() return coroutine.yield(a + 1) end)
    local d, e = coroutine.yield(ok, b, c)
    for v in function() return coroutine.yield("iterator") end do print("got", v) end
    return d, e, setmetatable({}, { __index = function() return coroutine.yield("index") end }).x
  end)
  print(coroutine.resume(co, 1))
  print(coroutine.resume(co, "b", "c"))
  print(coroutine.resume(co, "d"))
  print(coroutine.resume(co), coroutine.status(co))
  print(coroutine.resume(co, "x"))
  print(type(co), coroutine.status(co), coroutine.resume(co))
  local outer
  outer = coroutine.create(function()
    print(coroutine.wrap(function() return coroutine.status(outer) end)(), coroutine.running() == outer)
  end)
  coroutine.resume(outer)
  print(select(2, pcall(coroutine.wrap(function() error({ code = 7 }) end))).code, (pcall(coroutine.yield)))
end

do -- errors
  local function line(message) return (message:match(":(%d+):")) end
  local function blame() error("caller", 2) end
  print(line(select(2, pcall(function()
    blame()
  end))), select(2, pcall(error, "100%d", 0)), pcall(error))
  print(select(2, pcall(assert, false, { code = 1 })).code, select(2, pcall(assert, nil, "50%s")))
  print(xpcall(many, print, 1, 2))
  local function deep() return 1 + deep() end
  print(select(2, pcall(deep)):match("stack overflow"))
  print(select(2, pcall(function() return "a" .. {} end)):match("attempt to concatenate a table value"))
end

do -- literals
  print("\x41\u{e9}\65\0661\z
         b", #"\0", 'a"--b', "]]", [==[a]]"\x]==])
  --[= not a long comment
  --[[ a "long" one ]] print(0010, 0x1F, 1e2, .5, 1e999, 3 - -2)
  print(select(2, pcall(function() error("here") end)):match(":(%d+):"), (loadstring([[return "\d"]])))
end

do -- numbers as text
  print(0.1 + 0.2, "" .. 0.1 * 3, 1e15, 2 ^ 53, 1e100, 1 / 3, -1.5e-7, 1 / 0, -math.huge, 123456789012)
  local object = setmetatable({}, { __concat = function(a, b) return type(a) .. "|" .. type(b) end })
  print(1 .. 2, "a" .. "b" .. object, object .. "a" .. "b", ("a" .. "b") .. many("c", "d"))
end
