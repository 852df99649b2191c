-- Replaces the board with an empty one, if it still has the offset ARGV[1] (-1 for none).
-- The offset 0 lets even the first LB.FEED say AFTER, so it fails if the board is lost again.
local board = KEYS[1]
if (redis.call('LB.OFFSET', board, 'mariadb') or '-1') == ARGV[1] then
  redis.call('UNLINK', board)
  redis.call('LB.CREATE', board, 'DAILY', 2, 'WEEKLY', 2)
  redis.call('LB.SETOFFSET', board, 'mariadb', 0)
end
return {}
