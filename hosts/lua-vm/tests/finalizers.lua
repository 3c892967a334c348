local support = require("support")
local finalizable, weak, young = support.finalizable, support.weak, support.young

local function say(self) print("finalized", self[1]) end

-- The last to be given a finalizer goes first, whatever the ages.
local batch, late = {}, { "made first, marked last" }
for i = 1, 4 do
  batch[i] = finalizable(say, { i })
  if i == 2 then collectgarbage() end
end
batch[5], late = finalizable(say, late), nil
batch = nil
collectgarbage()

-- A finalizer finds its object whole, gone from weak values but still among weak keys.
local values, keys, revived = weak("v"), weak("k"), nil
local object = finalizable(function(self)
  print(values[1], keys[self][1], self.part[1], next(self.cache))
  revived = self
end, { part = { "part" }, cache = weak("v") })
values[1], keys[object], object.cache[1] = object, { "property" }, {}
object = nil
collectgarbage()
young()
collectgarbage()
print(revived.part[1], keys[revived][1])
revived = nil
collectgarbage()
print(next(keys))

-- It runs once, unless the object is marked again.
local runs = 0
finalizable(function(self)
  runs = runs + 1
  if runs < 3 then setmetatable(self, getmetatable(self)) end
end)
for _ = 1, 5 do collectgarbage() end
print(runs)

-- __gc counts only if it is there when the metatable is set, and is looked up when it is due.
local too_late, changed = setmetatable({ "never" }, {}), finalizable(true, { "changed" })
getmetatable(too_late).__gc, getmetatable(changed).__gc = say, say
too_late, changed = nil
collectgarbage()

-- An error becomes a warning, and the collector cannot be entered again.
warn("@on")
local pair = { finalizable(function() print("collect gives", collectgarbage()) end), finalizable(function() error("failed", 0) end) }
io.stdout:setvbuf("no")
pair = nil
collectgarbage()

local name = os.tmpname()
io.open(name, "w"):write("flushed by __gc")
collectgarbage()
print(io.open(name):read("a"))
os.remove(name)

-- lua_close runs the rest, and no new ones.
first = finalizable(say, { "at close, last" })
second = finalizable(function()
  finalizable(say, { "never" })
  print("finalized at close, first")
end)
