-- Counters, composed functions and lazy streams.
local scale = ...

local function counter(start)
  return function(step)
    start = start + step
    return start
  end
end

local function compose(f, g)
  return function(x) return f(g(x)) end
end

local function from(n)
  return function() return n, from(n + 1) end
end

local function map(f, stream)
  return function()
    local head, tail = stream()
    return f(head), map(f, tail)
  end
end

local recent, total = {}, 0
for round = 1, math.ceil(50000 * scale) do
  local f = compose(counter(round), counter(1))
  recent[round % 1000 + 1] = f
  local stream = map(f, from(round))
  for _ = 1, 20 do
    local head
    head, stream = stream()
    total = (total + head) % 1000003
  end
end
return total
