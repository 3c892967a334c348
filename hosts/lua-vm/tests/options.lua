-- Every option of collectgarbage.
local finalizable = require("support").finalizable

print(collectgarbage("incremental"), collectgarbage("generational", 30, 120), collectgarbage("incremental", 160, 400, 12))
print(collectgarbage("setpause", 200), collectgarbage("setstepmul", 100), collectgarbage("setpause", 200))
print(collectgarbage("collect"), collectgarbage("isrunning"), pcall(collectgarbage, "other"))

collectgarbage("stop")
local start = collectgarbage("count")
local big = ("x"):rep(1 << 20)
print(math.type(start), (collectgarbage("count") - start) // 1024)
big = nil
collectgarbage()
print(collectgarbage("count") < start + 10)

local finalized = false
finalizable(function() finalized = true end)
start = collectgarbage("count")
for _ = 1, 200 do local _ = ("x"):rep(100000) end
print(collectgarbage("isrunning"), finalized, collectgarbage("count") > start + 19000)

-- Steps finish a cycle in the end, and leave the collector stopped.
repeat until collectgarbage("step")
repeat until collectgarbage("step", 1)
print(finalized, collectgarbage("step", 100000), collectgarbage("isrunning"))

collectgarbage("restart")
finalized = false
finalizable(function() finalized = true end)
repeat local _ = {} until finalized
print(collectgarbage("isrunning"))
