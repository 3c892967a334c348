-- Table churn: small vectors with methods, lists that grow, and sets that come and go.
local scale = ...

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector:scaled(k) return vector(self.x * k, self.y * k) end

local bodies, total = {}, 0
for i = 1, 2000 do bodies[i] = { at = vector(i, -i), speed = vector(i % 7, i % 5) } end
for _ = 1, math.ceil(300 * scale) do
  local cells = {}
  for _, body in ipairs(bodies) do
    body.at = body.at + body.speed:scaled(2)
    local key = body.at.x // 8 % 500
    local cell = cells[key]
    if not cell then
      cell = {}
      cells[key] = cell
    end
    cell[#cell + 1] = { body, body.at.y }
  end
  for _, cell in pairs(cells) do total = total + #cell * cell[1][2] % 1009 end
end
return total
