-- JSON-like documents: made, copied, written as text and parsed again, with the latest kept.
local scale = ...

local function document(id)
  local items = {}
  for i = 1, 8 do
    items[i] = { sku = "item-" .. (id * 8 + i) % 50000, count = i, tags = { "new", "boxed" } }
  end
  return { id = id, owner = { name = "user" .. id % 9973, place = { id % 90, id % 180 } }, items = items }
end

local function copy(value)
  if type(value) ~= "table" then return value end
  local result = {}
  for key, field in pairs(value) do result[key] = copy(field) end
  return result
end

local function write(value)
  if type(value) == "string" then return '"' .. value .. '"' end
  if type(value) == "number" then return tostring(value) end
  local parts = {}
  if value[1] then
    for i, element in ipairs(value) do parts[i] = write(element) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, field in pairs(value) do parts[#parts + 1] = '"' .. key .. '":' .. write(field) end
  return "{" .. table.concat(parts, ",") .. "}"
end

local function parse(text, at)
  local first = text:sub(at, at)
  if first == '"' then return text:match('^"([^"]*)"()', at) end
  if first ~= "{" and first ~= "[" then
    local digits, after = text:match("^(%d+)()", at)
    return tonumber(digits), after
  end
  local result = {}
  repeat
    local key = #result + 1
    if first == "{" then key, at = parse(text, at + 1) end
    result[key], at = parse(text, at + 1)
  until text:sub(at, at) ~= ","
  return result, at + 1
end

local count = math.ceil(6000 * scale)
local kept, total = {}, 0
for id = 1, count do
  local original = document(id)
  local text = write(copy(original))
  local parsed = parse(text, 1)
  kept[id % (count // 4 + 1)] = { original, parsed }
  total = total + #text + parsed.items[8].count + parsed.owner.place[2]
end
return total
