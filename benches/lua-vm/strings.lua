-- Builds lines of text from pieces, splits them again, and counts the words.
local scale = ...

local syllables = { "ka", "lo", "mi", "nu", "pe", "ra", "si", "to", "vu", "wy", "xa", "zo", "qi" }
local seed = 1
local function syllable()
  seed = seed * 48271 % 2147483647
  return syllables[seed % #syllables + 1]
end

local counts, distinct, bytes = {}, 0, 0
for _ = 1, math.ceil(400 * scale) do
  local lines = {}
  for row = 1, 100 do
    local line = "line " .. row .. ":"
    for _ = 1, 12 do line = line .. " " .. syllable() .. syllable() .. syllable() .. syllable() end
    lines[row] = line
  end
  local page = table.concat(lines, "\n")
  bytes = bytes + #page
  for word in page:gmatch("%a+") do
    if not counts[word] then distinct = distinct + 1 end
    counts[word] = (counts[word] or 0) + 1
  end
end
return bytes .. ":" .. distinct
