-- Replies with the count of players and then the rows, or with nothing if the board is behind.
-- As one script, the check and the reads all see the same board.
local board = KEYS[1]
local offset, period, has_arrows, above, rest, rank_command = unpack(ARGV)

local function read(command, args)
  table.insert(args, 'PERIOD')
  table.insert(args, period)
  return redis.call(command, board, unpack(args))
end

if tonumber(redis.call('LB.OFFSET', board, 'mariadb') or -1) < tonumber(offset) then
  return {}
end
local players, anchor = read('LB.CARD', {}), read(rank_command, {unpack(ARGV, 7)})
if not anchor then
  return {players}
end
local first, last = math.max(1, anchor - above), math.min(players, anchor + rest - 1)
if first > last then
  return {players}
end
local range = {first, last, 'WITHTIME', has_arrows == 'true' and 'WITHMOVE' or nil}
return {players, unpack(read('LB.RANGE', range))}
