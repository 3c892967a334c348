local support = require("support")
local young = support.young

-- An old coroutine's stack holds the only reference to what it made when it last ran.
local keeper = coroutine.wrap(function()
  local held = { "first" }
  for round = 1, 3 do
    coroutine.yield(held[1])
    held = { "round " .. round }
    coroutine.yield()
  end
end)
for _ = 1, 3 do
  print(keeper())
  collectgarbage()
  keeper()
  young()
end

-- The same for one that is waiting for another, in which the collections happen.
coroutine.wrap(function()
  coroutine.wrap(collectgarbage)()
  local held = { "made between resumes" }
  coroutine.wrap(young)()
  print(held[1])
end)()

-- Stores into a suspended stack from outside.
local target = coroutine.create(function()
  local by_debug, by_upvalue
  coroutine.yield(function(value) by_upvalue = value end)
  print(by_debug[1], by_upvalue[1])
end)
local _, set = coroutine.resume(target)
collectgarbage()
set({ "upvalue" })
young()
collectgarbage()
debug.setlocal(target, 1, 1, { "setlocal" })
young()
coroutine.resume(target)

-- An open upvalue outlives its coroutine, and keeps nothing else of it.
for _, age in ipairs({ function() end, collectgarbage }) do
  local threads = support.weak("k")
  local thread = coroutine.create(function()
    local shared = { "shared" }
    local unrelated = support.finalizable(function() print("the rest of the stack is gone") end)
    coroutine.yield(function() return shared[1] end, function(value) shared = value end)
    return unrelated
  end)
  threads[thread] = true
  local _, get, put = coroutine.resume(thread)
  age()
  thread = nil
  young()
  collectgarbage()
  print(next(threads), get())
  put({ "replaced" })
  young()
  print(get())
end

-- Stacks grow, overflow and shrink again.
local function depth(n, leaf)
  local held = { n }
  if n == 0 then return leaf() or 0 end
  return depth(n - 1, leaf) + held[1]
end
local deep = coroutine.wrap(function()
  while true do coroutine.yield(depth(300, young)) end
end)
for _ = 1, 3 do
  print(deep())
  young()
end
local function overflow() return 1 + overflow() end
collectgarbage()
local before = collectgarbage("count")
collectgarbage("stop")
local overflowed = coroutine.wrap(function()
  coroutine.yield(select(2, pcall(overflow)):match("stack overflow"))
end)
print(overflowed())
collectgarbage("restart")
for _ = 1, 20 do collectgarbage() end
print(collectgarbage("count") < before + 200)

local closing = coroutine.create(function()
  local _ <close> = setmetatable({ "closed" }, { __close = function(self) young() print(self[1]) end })
  coroutine.yield()
end)
coroutine.resume(closing)
collectgarbage()
print(coroutine.close(closing))
