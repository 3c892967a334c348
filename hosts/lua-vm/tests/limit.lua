-- Under a small -Xmx, each way of filling the heap is an error that can be caught and recovered from.
local fillers = {
  function(t) for i = 1, math.huge do t[i] = i end end,
  function(t) for i = 1, math.huge do t[-i] = i end end,
  function(t) while true do t[1] = { t[1], x = 1 } end end,
  function(t) for i = 1, math.huge do t[i] = "string " .. i end end,
  function(t) while true do t[1] = (t[1] or "x"):rep(2) end end,
  function(t)
    while true do
      local previous = t[1]
      t[1] = function() return previous end
    end
  end,
  function(t)
    while true do
      local thread = coroutine.wrap(function(previous) coroutine.yield() return previous end)
      thread(t[1])
      t[1] = thread
    end
  end,
  function(t) while true do t[1] = { t[1], assert(load("return function() return 'text' end")) } end end,
  function()
    local function recurse() return 1 + recurse() end
    recurse()
  end,
}
local kept = { "kept" }
for number, fill in ipairs(fillers) do
  local ok, message = pcall(fill, {})
  assert(not ok and message:find("not enough memory"), number .. ": " .. tostring(message))
  collectgarbage()
  assert(kept[1] == "kept" and #("x"):rep(1 << 19) == 1 << 19)
end

-- Garbage is no reason to fail, even with the collector stopped or out of Lua's reach.
collectgarbage("stop")
for i = 1, 100000 do kept[2] = { i, tostring(i), name = coroutine.create(print) } end
collectgarbage("restart")
local queue = {}
for i = 1, 1000000 do queue[i], queue[i - 100] = i, nil end
print("recovered")
