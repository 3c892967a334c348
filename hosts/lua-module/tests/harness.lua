-- What the tests share. $TENURE_OPTIONS chooses the collector.
local tenure = require "tenure"

local options = os.getenv "TENURE_OPTIONS" or ""
local harness = {
  cases = {},
  stressed = options:find "Stress" ~= nil,
  collects = options:find "Epsilon" == nil,
}

function harness.open(heap_options)
  local heap = tenure.heap(heap_options or "-Xmx256m")
  return heap, heap:record("Node", {
    {"id", "integer"}, {"weight", "float"}, {"name", "string"}, {"data", "bytes"},
    {"next", "reference"},
  })
end

-- The body is given a heap and its Node class.
function harness.test(name, body) table.insert(harness.cases, {name = name, body = body}) end

function harness.test_collecting(name, body)
  if harness.collects then harness.test(name, body) end
end

function harness.equal(actual, expected)
  if actual ~= expected or math.type(actual) ~= math.type(expected) then
    error(("expected %s, got %s"):format(expected, actual), 2)
  end
end

function harness.raises(part, body, ...)
  local succeeded, message = pcall(body, ...)
  if succeeded or not message:find(part, 1, true) then
    error(("expected an error with '%s', got %s"):format(part, succeeded and "none" or message), 2)
  end
end

-- Moves what can move, and overwrites where it was.
function harness.shake(heap)
  for _, kind in ipairs {"young", "full"} do
    heap:collect(kind)
    heap:array("byte", ("\xff"):rep(16000))
  end
end

function harness.set(object, key, value) object[key] = value end

return harness
