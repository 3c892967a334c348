local harness = require "harness"
local test, equal, raises, shake, set =
  harness.test, harness.equal, harness.raises, harness.shake, harness.set

test("arrays of each kind", function(heap, Node)
  for kind, case in pairs {
    integer = {zero = 0, math.mininteger, 1},
    float = {zero = 0.0, 0.5, -1.0},
    string = {zero = "", "a\0", ""},
    bytes = {zero = "", "\xff", "b"},
    byte = {zero = 0, 255, 1},
    reference = {Node(), Node()},
  } do
    local array, empty = heap:array(kind, case), heap:array(kind, 2)
    empty[2] = case[1]
    shake(heap)
    equal(#array, 2)
    for i = 0, 3 do equal(array[i], case[i]) end
    equal(empty[1], case.zero)
    equal(empty[2], case[1])
  end
end)

test("the table library and pairs work on arrays", function(heap)
  local numbers = heap:array("integer", {3, 1, 2})
  table.sort(numbers)
  equal(table.concat(numbers), "123")
  local count = 0
  for _ in pairs(heap:array("reference", 3)) do count = count + 1 end
  equal(count, 3)
end)

test("reading and writing bytes", function(heap)
  local bytes = heap:array("byte", "abcd")
  bytes:write(2, "\0Y")
  equal(bytes:read(), "a\0Yd")
  equal(bytes:read(3, 3), "Y")
  equal(bytes:read(5), "")
  raises("1 to 4", bytes.write, bytes, 4, "xy")
  raises("1 to 4", bytes.write, bytes, 0, "x")
  raises("1 to 4", bytes.read, bytes, 1, math.maxinteger)
  raises("1 to 4", bytes.read, bytes, math.mininteger, math.maxinteger)
end)

test("misuse of arrays", function(heap)
  local bytes = heap:array("byte", 2)
  for _, index in ipairs {0, 3, -1, 1.5, "1", math.mininteger} do
    raises("is not in 1 to 2", set, bytes, index, 0)
    equal(bytes[index], nil)
  end
  raises("0 to 255", set, bytes, 1, 256)
  raises("0 to 255", set, bytes, 1, -1)
  raises("negative", heap.array, heap, "byte", -1)
  raises("invalid option", heap.array, heap, "table", 1)
  raises("length or list", heap.array, heap, "integer", "1")
  raises("not enough memory", heap.array, heap, "integer", math.maxinteger)
end)
