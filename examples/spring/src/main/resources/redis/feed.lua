-- Feeds the changes in ARGV[3...], which follow the offset ARGV[1].
local board, after, start_arrows = KEYS[1], ARGV[1], ARGV[2] == 'true'

-- The first LB.ALTER keeps the present ranks for the arrows, and further ones change nothing.
if start_arrows and redis.call('LB.OFFSET', board, 'mariadb') == after then
  redis.call('LB.ALTER', board, 'MOVEMENT', 'daily')
end
if #ARGV == 2 then
  return {}
end

-- LB.FEED skips a change that it cannot take, as when the server's clock is far behind ours.
-- The board would then be wrong for good, so it is removed before anybody can read it.
local rejected = redis.call('LB.FEED', board, 'mariadb', 'AFTER', after, unpack(ARGV, 3))[3]
if #rejected > 0 then
  redis.call('UNLINK', board)
  return redis.error_reply('ERR the board rejected a change: ' .. rejected[1][2])
end
return {}
