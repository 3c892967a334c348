-- Every way in which an old object comes to hold the only reference to a young one.
local young = require("support").young

local function check(name, make, store, load)
  local holder = make()
  collectgarbage()
  for round = 1, 2 do
    store(holder, { name .. round })
    young()
    young()
    print(load(holder)[1])
  end
end

local function first(t) return t[1] end
local function full(size)
  return function() return { string.byte(("x"):rep(size), 1, -1) } end
end

check("array", full(1), function(t, v) t[1] = v end, first)
check("field", full(0), function(t, v) t.x = v end, function(t) return t.x end)
check("rawset", full(0), function(t, v) rawset(t, 1, v) end, first)
check("insert", full(3), function(t, v) table.insert(t, 1, v) end, first)
check("key", full(0), function(t, v) t[next(t) or 1], t[v] = nil, true end, next)
check("metatable", full(0), setmetatable, getmetatable)
check("large array", full(1000), function(t, v) t[1] = v end, first)
check("large table's metatable", full(1000), setmetatable, getmetatable)
check("large array, overwritten often", full(1000), function(t, v)
  for i = 1, 300 do t[i] = { i } end
  t[1] = v
end, first)
check("large array, then resized", full(512), function(t, v)
  t[1] = v
  for i = 1, #t do t[#t + 1] = i end
end, first)
check("userdata's metatable", io.tmpfile, debug.setmetatable, getmetatable)
check("string metatable", function() return "" end,
  function(s, v) getmetatable(s).extra = v end, function(s) return getmetatable(s).extra end)
check("number metatable", function() return 0 end, debug.setmetatable, getmetatable)

local function cell()
  local value
  return function(new)
    value = new or value
    return value
  end
end
local function call(f, ...) return f(...) end
check("closed upvalue", cell, call, call)
check("setupvalue", cell, function(f, v) debug.setupvalue(f, 1, v) end, call)
check("upvaluejoin", cell, function(f, v) debug.upvaluejoin(f, 1, function() return v end, 1) end, call)
check("C upvalue", function() return coroutine.wrap(print) end,
  function(f, v) debug.setupvalue(f, 1, v) end, function(f) return select(2, debug.getupvalue(f, 1)) end)

-- New parts for an old table, with no reference stored.
local numbers = {}
collectgarbage()
for i = 1, 100 do numbers[i], numbers[-i] = i, i end
young()
print(#numbers, numbers[100], numbers[-100])

-- Stores into a large hash table, where colliding nodes move.
local set = {}
for i = 1, 600 do set["key" .. i] = i end
collectgarbage()
for i = 1, 60 do set["new" .. i] = { i } end
young()
local sum = 0
for i = 1, 60 do sum = sum + set["new" .. i][1] end
print(sum)

-- A prototype that grows old while it is being compiled or loaded.
local function load_slowly(text)
  local at = -39
  return assert(load(function()
    young()
    at = at + 40
    return text:sub(at, at + 39)
  end))
end
local source = { "local t = {}" }
for i = 1, 20 do source[i + 1] = ("t[%d] = function(a%d) return 'constant %d%s' end"):format(i, i, i, ("!"):rep(3 * i)) end
local compiled = load_slowly(table.concat(source, "\n") .. " return t")
local reloaded = load_slowly(string.dump(compiled))
young()
print(compiled()[2](), reloaded()[20](), debug.getlocal(reloaded()[7], 1))
