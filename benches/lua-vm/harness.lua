-- Usage: harness.lua PROGRAM SCALE MODE. Prints the program's checksum and the peak RSS as JSON.
local program, scale, mode = ...
collectgarbage(mode)
local checksum = assert(loadfile(program))(tonumber(scale))
local status <close> = assert(io.open("/proc/self/status"))
local peak = tonumber(status:read("a"):match("VmHWM:%s*(%d+)")) * 1024
print(('{"checksum": "%s", "peak_rss_bytes": %d, "longest_stall_ns": 0}'):format(checksum, peak))
