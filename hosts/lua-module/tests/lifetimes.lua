local tenure, harness = require "tenure", require "harness"
local test, test_collecting, equal, raises, shake, set = harness.test, harness.test_collecting,
  harness.equal, harness.raises, harness.shake, harness.set

local function on_collection(action) setmetatable({}, {__gc = action}) end

local function output_of(program)
  local command = ("%s -W -e '%s' 2>&1"):format(arg[-1], program:gsub("'", [['\'']]))
  local pipe = io.popen(command)
  local output = pipe:read "a"
  assert(pipe:close())
  return output
end

test("options and statistics", function(heap)
  raises("did you mean -Xm", tenure.heap, "-Xmz1g")
  raises("contain a zero", tenure.heap, "\0")
  heap:collect()
  equal(heap:stats().max_capacity, 256 << 20)
  equal(heap:stats().full_collections > 0, harness.collects)
end)

test_collecting("finalizers run before memory runs out", function()
  local heap <close> = tenure.heap "-Xmx8m"
  local calls = 0
  local function add() heap:finalize(heap:array("byte", 5 << 20), function() calls = calls + 1 end) end
  for _ = 1, 4 do add() end
  equal(calls, 3)
end)

test("the default heap is the same until it is closed", function()
  local first = tenure.default_heap()
  equal(tenure.default_heap(), first)
  first:close()
  assert(tenure.default_heap():is_open())
end)

test("every use of a closed heap raises", function(heap, Node)
  local node, array = Node(), heap:array("byte", 2)
  local weak, step = heap:weak(node), pairs(array)
  do local _ <close> = heap end
  equal(heap:is_open(), false)
  for _, use in ipairs {
    function() return node.id end,
    function() return node.next end,
    function() node.name = "" end,
    function() return #array end,
    function() return array[1] end,
    function() step(array, 0) end,
    function() weak:get() end,
    function() heap:weak(node) end,
    function() heap:array("byte", 1) end,
    function() heap:record("T", {}) end,
    function() heap:finalize(node, print) end,
    function() heap:collect() end,
    function() heap:stats() end,
    Node,
  } do
    raises("the heap is closed", use)
  end
end)

test("running out of memory", function()
  local heap <close>, Node = harness.open "-Xmx4m"
  local node, kept = Node {name = "kept"}, {}
  raises("not enough memory", function()
    while true do table.insert(kept, heap:array("byte", 200000)) end
  end)
  raises("not enough memory", set, node, "name", ("x"):rep(400000))
  equal(node.name, "kept")
  kept = nil
  if harness.collects then node.name = ("x"):rep(400000) end
end)

test_collecting("dead proxies let go with no call to collect", function(heap, Node)
  local finalized = 0
  heap:finalize(Node(), function() finalized = finalized + 1 end)
  for _ = 1, 2000 do
    if finalized == 0 then heap:array("byte", 100000) end
  end
  equal(finalized, 1)
end)

test_collecting("a weak reference lasts as long as its object", function(heap, Node)
  local owner = Node {next = Node(7)}
  local holder = Node {next = heap:weak(owner.next)}
  shake(heap)
  equal(holder.next:get(), owner.next)
  owner.next = nil
  heap:collect()
  equal(holder.next:get(), nil)
end)

test_collecting("a finalizer runs once, unless cancelled", function(heap, Node)
  local node, kept = Node {name = "seven"}, {}
  local function keep(object)
    heap:collect()
    table.insert(kept, object)
  end
  local cancel, cancel_late = heap:finalize(node, keep), heap:finalize(node, keep)
  equal(cancel(), true)
  shake(heap)
  equal(#kept, 0)
  node = nil
  shake(heap)
  equal(#kept, 1)
  equal(kept[1].name, "seven")
  equal(cancel_late(), false)
end)

test("a finalizer may close the heap", function(heap, Node)
  local sum, nodes = 0, {Node(1), Node(2), Node(3), Node(4)}
  for _, each in ipairs(nodes) do
    heap:finalize(each, function(node)
      sum = sum + node.id
      heap:close()
    end)
  end
  nodes = nil
  if harness.collects then heap:collect() else heap:close() end
  equal(sum, 10)
  equal(heap:is_open(), false)
end)

test("an unreachable heap is finalized, but not while it has a proxy", function()
  local calls, heap, Node = 0, harness.open()
  local node = Node(7)
  heap:finalize(node, function(object) calls = calls + object.id end)
  heap, Node = nil, nil
  collectgarbage()
  equal(node.id + calls, 7)
  node = nil
  collectgarbage()
  equal(calls, 7)
end)

test("a __gc may use the proxies that died with it, and may collect", function(heap, Node)
  local count, sum = harness.stressed and 60 or 5000, 0
  for id = 1, count do
    local node = Node {id = id}
    node.next = node
    on_collection(function()
      if id % 50 == 0 then heap:collect "young" end
      heap:array("byte", 2000)
      if node.next == node then sum = sum + node.next.id end
    end)
  end
  collectgarbage()
  equal(sum, count * (count + 1) // 2)
end)

test("a proxy that a __gc kept is refused once it is released", function(heap, Node)
  local kept
  do
    local node = Node()
    on_collection(function() kept = node end)
  end
  heap:collect()
  local reuser = Node(7)
  raises("was released", function() return kept.id end)
  raises("was released", set, reuser, "next", kept)
end)

test("a __gc may close the heap in the middle of any call", function()
  for _, use in ipairs {
    function(_, Node) Node(1, 2, "three") end,
    function(heap) heap:array("string", {"a"}) end,
    function(heap, _, node) heap:weak(node):get() end,
    function(heap, _, node) heap:finalize(node, type) end,
    function(heap) heap:record("T", {{"a", "float"}}) end,
    function(heap) heap:stats() end,
    function(heap) heap:collect() end,
    function(_, _, node) return node.name end,
  } do
    local heap, Node = harness.open()
    local node = Node {name = ("x"):rep(100)}
    collectgarbage()
    on_collection(function() heap:close() end)
    raises("the heap is closed", function()
      while true do use(heap, Node, node) end
    end)
  end
end)

test("closing the state runs finalizers, and turns their errors into warnings", function()
  equal(output_of [[
    io.stdout:setvbuf "no"
    local node
    early = setmetatable({}, {__gc = function() print((pcall(function() return node.id end))) end})
    local heap = require "tenure".heap()
    node = heap:record("Node", {{"id", "integer"}})(7)
    heap:finalize(node, function(object) print(object.id) end)
    heap:finalize(node, function() error("mistake", 0) end)
    late = setmetatable({}, {__gc = function() print(node.id + 1) end})
  ]], "8\nLua warning: error in a tenure finalizer: mistake\n7\nfalse\n")
end)
