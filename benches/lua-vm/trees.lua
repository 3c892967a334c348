-- Binary trees of several depths, beside one that lives throughout.
local scale = ...

local function build(depth)
  if depth == 0 then return {} end
  return { build(depth - 1), build(depth - 1) }
end

local function count(tree)
  if not tree[1] then return 1 end
  return 1 + count(tree[1]) + count(tree[2])
end

local deepest = math.max(6, math.floor(14.5 + math.log(scale, 2)))
local kept, total = build(deepest), 0
for depth = 4, deepest, 4 do
  for _ = 1, 1 << (deepest - depth + 5) do total = total + count(build(depth)) end
end
return total + count(kept)
