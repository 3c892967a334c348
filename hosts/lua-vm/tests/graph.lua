-- Random changes to a graph of tables, closures and coroutines, with a checksum of what is read.
local seed = 7
local function random(limit)
  seed = seed * 48271 % 2147483647
  return seed % limit + 1
end

-- Each kind of node is a function that stores a value in a numbered place and gives the old one.
local kinds = {
  function()
    local t = {}
    return function(place, value)
      local key = place % 2 == 0 and place // 2 or "place" .. place
      value, t[key] = t[key], value
      return value
    end
  end,
  function()
    local held
    return function(_, value)
      held, value = value, held
      return value
    end
  end,
  function()
    return coroutine.wrap(function(_, held)
      local _, value = coroutine.yield()
      while true do
        held, value = value, held
        _, value = coroutine.yield(value)
      end
    end)
  end,
}

local function new_node(id) return { swap = kinds[random(#kinds)](), name = ("n"):rep(random(50)) .. id } end

local nodes, checksum = {}, 0
for i = 1, 300 do nodes[i] = new_node(i) end
for step = 1, tonumber(os.getenv("GRAPH_STEPS")) do
  local value = random(3) == 1 and nodes[random(#nodes)] or new_node(step)
  local old = nodes[random(#nodes)].swap(random(40), random(5) > 1 and value or nil)
  if old then
    checksum = (checksum * 31 + #old.name + old.name:byte(-1)) % 1000000007
    nodes[random(#nodes)] = old
  end
end
print(checksum)
