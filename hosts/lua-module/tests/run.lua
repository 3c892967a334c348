-- Runs every case under each of Lua's two collectors.
package.path = arg[0]:gsub("run%.lua$", "?.lua")
local harness = require "harness"
require "records"
require "arrays"
require "lifetimes"

local failures = 0
for _, mode in ipairs {"incremental", "generational"} do
  collectgarbage(mode)
  for _, case in ipairs(harness.cases) do
    local heap <close>, Node = harness.open()
    local passed, message = xpcall(case.body, debug.traceback, heap, Node)
    if not passed then
      failures = failures + 1
      print(("%s (%s): %s"):format(case.name, mode, message))
    end
  end
end
print(("%d cases, %d failures"):format(#harness.cases, failures))
os.exit(failures == 0, true)
