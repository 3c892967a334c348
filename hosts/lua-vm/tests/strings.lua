-- The string table and the cache hold strings weakly, and equal strings stay one object.
local young = require("support").young

local kept = {}
for round = 1, 4 do
  for i = 1, 400 do
    local name = "name " .. round * 1000 + i
    if i % 7 == 0 then kept[name] = i end
  end
  if round == 3 then collectgarbage() else young() end
end
local sum = 0
for round = 1, 4 do
  for i = 1, 400 do sum = sum + (kept["name " .. round * 1000 + i] or 0) end
end
print(sum)

-- One that is dead but not yet collected can come back.
local dead = "come " .. "back" .. #kept
collectgarbage()
dead = nil
young()
kept = { ["come back" .. 0] = "found" }
collectgarbage()
print(kept["come back" .. #kept])

-- Names from C go through the cache.
for _ = 1, 3 do
  print(debug.getinfo(print, "S").short_src, math.type(1.5), coroutine.status(coroutine.create(print)))
  young()
  collectgarbage()
end

for _, length in ipairs({ 0, 7, 8, 40, 41, 255, 40000, 70000 }) do
  kept[length] = ("s"):rep(length)
  young()
  print(#kept[length], kept[length] == ("s"):rep(length))
end
