local support = {}

-- A young collection on Tenure, followed by garbage that overwrites whatever it wrongly freed.
function support.young()
  local mode = collectgarbage("generational")
  collectgarbage("step")
  collectgarbage(mode)
  for i = 1, 20 do local _ = { "garbage" .. i, { i }, function() return i end } end
end

function support.count(t)
  local n = 0
  for _ in pairs(t) do n = n + 1 end
  return n
end

function support.finalizable(finalizer, fields) return setmetatable(fields or {}, { __gc = finalizer }) end

function support.weak(mode) return setmetatable({}, { __mode = mode }) end

return support
