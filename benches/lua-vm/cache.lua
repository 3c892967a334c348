-- A large live heap: records in one big table, replaced at random amid short-lived requests.
local scale = ...

local function record(id, version)
  return { id = id, name = "record-" .. id, history = { version, version + 1, version + 2 } }
end

local size = math.ceil(200000 * scale)
local records, seed, total = {}, 1, 0
for id = 1, size do records[id] = record(id, 0) end
for version = 1, 3 * size do
  seed = seed * 48271 % 2147483647
  local request = { id = seed % size + 1, fields = { "name", "history" } }
  local found = records[request.id]
  local reply = { request = request, latest = found.history[3] }
  if version % 3 == 0 then records[request.id] = record(request.id, version) end
  total = total + reply.latest
end
return total
