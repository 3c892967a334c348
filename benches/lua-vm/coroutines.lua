-- Short-lived generators in pipelines, driven by a pool of long-lived tasks.
local scale = ...

local function range(first, last)
  return coroutine.wrap(function()
    for n = first, last do coroutine.yield({ value = n }) end
  end)
end

local function doubled(source)
  return coroutine.wrap(function()
    for item in source do coroutine.yield({ value = 2 * item.value }) end
  end)
end

local tasks, total = {}, 0
for id = 1, math.ceil(2000 * scale) do
  tasks[id] = coroutine.wrap(function(message)
    while true do
      local sum = 0
      for item in doubled(range(message.round, message.round + 2)) do sum = sum + item.value end
      message = coroutine.yield({ from = id, sum = sum })
    end
  end)
end
for round = 1, 70 do
  for _, task in ipairs(tasks) do total = total + task({ round = round }).sum end
end
return total
