local support = require("support")
local count, weak, young = support.count, support.weak, support.young

local kept = {}
for _, mode in ipairs({ "k", "v", "kv" }) do
  local t = weak(mode)
  for round = 1, 2 do
    t[1], t[2], t[3] = {}, kept, "short" .. round
    t[{}], t[kept], t[("long"):rep(20) .. round] = kept, {}, ("value"):rep(20)
    t.number, t.builtin, t.closure, t.thread = 1, print, function() return round end, coroutine.create(print)
    young()
    collectgarbage()
    print(mode, count(t), t[1] ~= nil, t[2] == kept, t[3], t[kept] ~= nil, t.closure ~= nil, t.thread ~= nil)
  end
end

-- A young collection clears an old table of young objects, and only of the dead ones.
for _, size in ipairs({ 2, 1000 }) do
  local t = weak("v")
  for i = 1, size do t[i] = i end
  collectgarbage("generational")
  collectgarbage()
  collectgarbage("stop")
  local live = { "live" }
  t[1], t[2] = {}, live
  young()
  collectgarbage("restart")
  collectgarbage("incremental")
  print(t[1], t[2][1])
end

-- A value does not keep its own key alive, and chains resolve in any order.
local ephemerons, head = weak("k"), nil
for _ = 1, 200 do
  local key = {}
  ephemerons[key] = { previous = head, own = key }
  head = key
end
young()
collectgarbage()
print(count(ephemerons))
for _ = 1, 150 do head = ephemerons[head].previous end
collectgarbage()
print(count(ephemerons))
head = nil
collectgarbage()
print(count(ephemerons))

local nested = weak("k")
local innermost = nested
for _ = 1, 50 do
  innermost[kept] = weak("k")
  innermost = innermost[kept]
end
innermost[kept], innermost[{}], innermost = { "innermost" }, {}, nil
collectgarbage()
for _ = 1, 50 do nested = nested[kept] end
print(nested[kept][1], count(nested))

-- The mode is read at each collection.
local changing = setmetatable({ {} }, {})
collectgarbage()
print(changing[1] ~= nil)
getmetatable(changing).__mode = "v"
collectgarbage()
print(changing[1] ~= nil)

-- A removed entry's key is let go, and traversal goes on past it.
local strong, watch = {}, weak("k")
for i = 1, 10 do
  local key = {}
  strong[key], watch[key] = i, true
end
local sum = 0
for key, value in pairs(strong) do
  strong[key] = nil
  collectgarbage()
  sum = sum + value
end
collectgarbage()
print(sum, count(watch))

-- Allocation alone finds an old object dead.
local holder = { {} }
watch[holder[1]] = true
collectgarbage()
holder[1] = nil
while next(watch) do local _ = ("x"):rep(1000) end
print("found")
