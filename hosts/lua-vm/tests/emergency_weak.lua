-- A collection starts while a weak table's array shrinks, and a dead value is moving to its nodes.
collectgarbage("stop")
local weak = require("support").weak
local witness, dangling = weak("v"), 0
for padding = 1, 24 do
  local t = weak("v")
  collectgarbage()
  for i = 1, 16384 do t[i] = i end
  for i = 8001, 16384 do t[i] = nil end
  collectgarbage()
  for _ = 1, padding * 60 do local _ = ("x"):rep(1000) end
  coroutine.wrap(function()
    witness[1] = {}
    t[16000] = witness[1]
  end)()
  t.key = true
  if t[16000] ~= witness[1] then dangling = dangling + 1 end
end
print(dangling)
