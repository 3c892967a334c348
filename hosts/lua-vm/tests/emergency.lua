-- With the collector stopped and a small -Xmx, collections start inside one allocation or another.
collectgarbage("stop")
local recent, checksum = {}, 0
for i = 1, 30000 do
  local padding = ("x"):rep(i % 300)
  local both_parts = { i, i, i, i, i, i, i, i, i, i, i, i, name = "name " .. i, padding = padding }
  both_parts.next = coroutine.wrap(function() return both_parts.name end)
  both_parts.code = i % 10 == 0 and load("return '" .. i .. "'")
  local old = recent[i % 50]
  recent[i % 50] = both_parts
  if old then
    checksum = checksum + old[12] + #old.next() + #old.padding + (old.code and old.code() or 0)
  end
end
print(checksum)
