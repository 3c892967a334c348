-- Usage: workloads.lua tenure|native WORKLOAD SIZE. Prints one sample, as JSON.
-- Lua has no finer clock than processor time, which counts the collector's helper threads too.
local is_tenure, name, size = arg[1] == "tenure", arg[2], math.tointeger(arg[3])
local heap = require "tenure".heap()
local Cell = heap:record("Cell", {{"id", "integer"}, {"weight", "float"}, {"next", "reference"}})
local Node = heap:record("Node", {
  {"id", "integer"}, {"x", "float"}, {"y", "float"}, {"left", "reference"}, {"right", "reference"},
})

-- Tables are made by constructors in line, as a Lua programmer would write them.
local function chain(length)
  local head
  for id = 1, length do
    head = is_tenure and Cell(id, id * 0.5, head) or {id = id, weight = id * 0.5, next = head}
  end
  return head
end

local function graph()
  math.randomseed(1)
  local nodes, random = is_tenure and heap:array("reference", size) or {}, math.random
  for id = 1, size do
    local x, y = random(), random()
    nodes[id] = is_tenure and Node(id, x, y) or {id = id, x = x, y = y, left = nil, right = nil}
  end
  for id = 1, size do
    local node = nodes[id]
    node.left, node.right = nodes[random(size)], nodes[random(size)]
  end
  return nodes
end

local workloads = {}

function workloads.allocate(cell)
  for id = 1, size do
    cell = is_tenure and Cell(id, 0.5, nil) or {id = id, weight = 0.5, next = nil}
  end
  return cell.id
end

function workloads.build() return chain(size).id end

function workloads.read(cell)
  local total = 0
  for _ = 1, size do total = total + cell.id + cell.id + cell.id + cell.id end
  return total
end

function workloads.write(cell)
  for id = 1, size do
    cell.id = id
    cell.weight = 0.5
    cell.next = cell
    cell.next = nil
  end
  return cell.id
end

function workloads.walk(cell)
  local total = 0
  while cell do total, cell = total + cell.id, cell.next end
  return total
end

function workloads.collect(nodes)
  if is_tenure then heap:collect() else collectgarbage() end
  return nodes[1].left.right.id + nodes[size].right.left.id
end

local input = name == "collect" and graph() or chain(name == "walk" and size or 1)
local start = os.clock()
local checksum = workloads[name](input)
local seconds = os.clock() - start
local peak = io.open "/proc/self/status":read "a":match "VmHWM:%s*(%d+)" * 1024
print(('{"seconds": %.9f, "checksum": %d, "peak": %d}'):format(seconds, checksum, peak))
os.exit()
