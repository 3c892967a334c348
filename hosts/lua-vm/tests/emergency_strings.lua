-- A collection starts inside a short string's allocation. More strings follow it than came before.
collectgarbage("stop")
for _ = 1, 50000 do local _ = {} end
local length = 0
for i = 1, 300000 do length = length + #("s" .. i) end
print(length)
