-- The one way to write while a sorted set moves to a board. Replies with the member's score.
--
--   EVAL <this script> 3 scores {scores}:board {scores}:switched incr|set|rem member [number]
--
-- Until the switch it writes to the sorted set and copies the result to the board. It never adds to
-- both, so it does not matter whether the member has been copied yet. From the switch on it writes to
-- the board alone.
local zset, board, switched = KEYS[1], KEYS[2], KEYS[3]
local verb, member, number = ARGV[1], ARGV[2], ARGV[3]

local commands = ({
    incr = { old = "ZINCRBY", new = "LB.INCRBY", number, member },
    set = { old = "ZADD", new = "LB.SET", number, member },
    rem = { old = "ZREM", new = "LB.REM", member },
})[verb]
if not commands then
    return redis.error_reply("ERR the first argument must be incr, set or rem")
end

if redis.call("EXISTS", switched) == 1 then
    redis.call(commands.new, board, unpack(commands))
else
    redis.call(commands.old, zset, unpack(commands))
    -- ZRANK, if the board has ORDER asc.
    local index = redis.call("ZREVRANK", zset, member)
    if index then
        redis.call("LB.FROMZSET", board, zset, index + 1, index + 1)
    else
        redis.call("LB.REM", board, member)
    end
end
return redis.call("LB.SCORE", board, member)
