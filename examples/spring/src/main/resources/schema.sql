-- Times are Unix microseconds. The collation keeps 'Ann', 'ann' and 'ann ' apart, as a board does.

-- Every write, in order. Its time is unique, and serves as its offset in LB.FEED.
CREATE TABLE IF NOT EXISTS changes (
    time        BIGINT             NOT NULL PRIMARY KEY,
    request_key VARCHAR(80)        NOT NULL UNIQUE,
    operation   ENUM('SET', 'ADD') NOT NULL,
    player      VARCHAR(64)        NOT NULL,
    amount      DECIMAL(18,2)      NOT NULL,
    -- A set from the lowest score to the highest needs one more digit.
    delta       DECIMAL(19,2)      NOT NULL
) COLLATE utf8mb4_nopad_bin;

-- Each player's score in each period, and the time when it was reached.
CREATE TABLE IF NOT EXISTS scores (
    period VARCHAR(10)   NOT NULL,
    player VARCHAR(64)   NOT NULL,
    score  DECIMAL(18,2) NOT NULL,
    time   BIGINT        NOT NULL,
    PRIMARY KEY (period, player),
    KEY by_rank (period, score DESC, time)
) COLLATE utf8mb4_nopad_bin;

-- One row, which each writer locks.
CREATE TABLE IF NOT EXISTS last_change (
    id   TINYINT NOT NULL PRIMARY KEY,
    time BIGINT  NOT NULL
);
INSERT IGNORE INTO last_change VALUES (1, 0);
