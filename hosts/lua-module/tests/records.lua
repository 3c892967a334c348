local tenure, harness = require "tenure", require "harness"
local test, equal, raises, shake, set =
  harness.test, harness.equal, harness.raises, harness.shake, harness.set

test("fields start as zero", function(_, Node)
  local seen = {}
  for name, value in pairs(Node()) do table.insert(seen, ("%s=%s"):format(name, value)) end
  equal(table.concat(seen, " "), "id=0 weight=0.0 name= data= next=nil")
end)

test("fields keep their values", function(heap, Node)
  for field, values in pairs {
    id = {-1, math.maxinteger, math.mininteger},
    weight = {-1.5, math.huge},
    name = {"a\0b", "\u{D800}\xff", ("x"):rep(99999), ""},
    data = {"\0"},
    next = {Node(), heap:array("byte", 0)},
  } do
    for _, value in ipairs(values) do
      local node = Node {[field] = value}
      shake(heap)
      equal(node[field], value)
    end
  end
  equal(Node(2.0, 3).id, 2)
  equal(Node(2.0, 3).weight, 3.0)
end)

test("a refused value changes nothing", function(_, Node)
  local other <close> = tenure.heap()
  local node = Node(1, 2, "three")
  raises("bad value for id (integer expected, got 1.5)", set, node, "id", 1.5)
  raises("integer expected", set, node, "id", 2.0 ^ 63)
  raises("integer expected, got string", set, node, "id", "1")
  raises("number expected, got nil", set, node, "weight", nil)
  raises("string expected", set, node, "name", 3)
  raises("got table", set, node, "next", {})
  raises("got userdata", set, node, "next", io.stdout)
  raises("got userdata", set, node, "next", other)
  raises("another heap", set, node, "next", other:array("byte", 1))
  raises("Node has no field 'colour'", set, node, "colour", 1)
  raises("Node has no field '1'", function() return node[1] end)
  raises("Node has no field 'colour'", Node, {colour = 1})
  raises("6 values for 5 fields", Node, 1, 2, "", "", nil, 6)
  equal(("%s %s %s %s"):format(node.id, node.weight, node.name, node.next), "1 2.0 three nil")
end)

test("refused definitions", function(heap)
  raises("not a pair", heap.record, heap, "T", {id = "integer"})
  raises("'byte', not reference", heap.record, heap, "T", {{"a", "byte"}})
  raises("two fields are 'a'", heap.record, heap, "T", {{"a", "float"}, {"a", "float"}})
  raises("has a zero", heap.record, heap, "T", {{"a\0", "float"}})
end)

test("many fields, with long names", function(heap)
  local fields, long = {}, "n"
  for i = 1, 300 do fields[i] = {long:rep(50) .. i, "string"} end
  for i = 1, 300 do fields[300 + i] = {"f" .. i, "integer"} end
  local record = heap:record("Wide", fields)()
  for i = 1, 300 do record["f" .. i] = -i end
  for i = 1, 300, 7 do record[long:rep(50) .. i] = tostring(i) end
  shake(heap)
  for i = 1, 300 do equal(record[long:rep(50) .. i], i % 7 == 1 and tostring(i) or "") end
  for i = 1, 300 do equal(record["f" .. i], -i) end
end)

test("methods and type names", function(heap, Node)
  function Node:double() return 2 * self.id end
  equal(Node(4):double(), 8)
  equal(tenure.type(Node()), "Node")
  equal(tenure.type(heap:array("float", 0)), "float array")
  equal(tenure.type(io.stdout), nil)
  assert(tostring(Node()):find "^Node: ")
end)

test("a function refuses what is not its own", function(heap, Node)
  local other <close>, Other = harness.open()
  raises("this heap expected", heap.collect, other)
  raises("another heap", heap:weak(Node()).get, other:weak(Other()))
  raises("weak reference expected", heap:weak(Node()).get, Node())
  raises("record of this class", (pairs(Node())), Other())
  raises("byte array expected", heap:array("byte", 1).read, heap:array("string", 1))
end)

test("a metamethod mixes up no heaps or classes", function(heap, Node)
  local other <close>, Other = harness.open()
  local index = debug.getmetatable(Node()).__index
  raises("record expected", index, io.stdout, "id")
  raises("record expected", index, heap:array("integer", 1), "id")
  raises("another heap", index, Other {next = Other()}, "next")
  raises("record of this class", index, heap:record("Empty", {})(), "id")
end)

test("an old record keeps a young one", function(heap, Node)
  local old = Node()
  heap:collect()
  old.name, old.next = "young", Node(7)
  shake(heap)
  equal(old.name .. old.next.id, "young7")
end)

test("an object is one table key, however many there are", function(heap, Node)
  local count = harness.stressed and 100 or 70000
  local nodes, ids = heap:array("reference", count), {}
  for id = 1, count do
    local node = Node(id)
    nodes[id], ids[node] = node, id
  end
  for id = 1, count, 2 do ids[nodes[id]] = nil end
  shake(heap)
  for id, node in ipairs(nodes) do
    equal(node.id, id)
    equal(ids[node], id % 2 == 0 and id or nil)
  end
  assert(Node() ~= Node())
end)

test("coroutines share a graph that matches its model", function(heap, Node)
  math.randomseed(1)
  local size = harness.stressed and 20 or 2000
  local nodes, model, workers = heap:array("reference", size), {}, {}
  for i = 1, size do nodes[i], model[i] = Node(), {name = ""} end
  for i = 1, 4 do
    workers[i] = coroutine.wrap(function()
      while true do
        local a, b = math.random(size), math.random(size)
        local node, twin = Node {next = nodes[b]}, {next = model[b]}
        local name = tostring(coroutine.yield())
        node.name, twin.name, nodes[a], model[a] = name, name, node, twin
        nodes[b].next, model[b].next = node, twin
      end
    end)
  end
  for step = 1, 10 * size do
    workers[step % 4 + 1](step)
    if step % size == 0 then heap:collect(step % (3 * size) == 0 and "full" or "young") end
  end
  for i, node in pairs(nodes) do
    local twin = model[i]
    for _ = 1, 4 do
      if twin then
        equal(node.name, twin.name)
        node, twin = node.next, twin.next
      end
    end
  end
end)
