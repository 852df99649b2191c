-- The tables of the MySQL recipes.
--
-- Names are VARBINARY, which compares bytes as a board does. A text collation would merge 'Ann' with
-- 'ann' or 'ann ', and sort ties differently. Times are Unix milliseconds with three decimals, just as
-- the commands give and take them: no time zone applies, and no microsecond is lost.

-- archive.py writes the standings of sealed periods, and rebuild.py reads them.
CREATE TABLE final_scores (
    board      VARBINARY(255)  NOT NULL,
    period     VARBINARY(135)  NOT NULL,
    place      BIGINT UNSIGNED NOT NULL,
    member     VARBINARY(255)  NOT NULL,
    score      DECIMAL(18,2)   NOT NULL,
    reached_ms DECIMAL(16,3)   NOT NULL,
    PRIMARY KEY (board, period, place),
    UNIQUE KEY by_member (board, period, member)
);

-- Your application logs every increment with the time that it gave as AT, and rebuild.py replays them.
CREATE TABLE events (
    id     BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    board  VARBINARY(255)  NOT NULL,
    member VARBINARY(255)  NOT NULL,
    delta  DECIMAL(18,2)   NOT NULL,
    at_ms  DECIMAL(16,3)   NOT NULL,
    KEY by_board (board, id)
);

-- hot_cold.py keeps every member's total.
CREATE TABLE totals (
    board      VARBINARY(255) NOT NULL,
    member     VARBINARY(255) NOT NULL,
    score      DECIMAL(18,2)  NOT NULL,
    reached_ms DECIMAL(16,3)  NOT NULL,
    PRIMARY KEY (board, member),
    KEY by_rank (board, score DESC, reached_ms, member)
);

-- rewards.py notes each period that it has paid, what each winner got, and each player's balance.
CREATE TABLE payouts (
    board  VARBINARY(255) NOT NULL,
    period VARBINARY(135) NOT NULL,
    PRIMARY KEY (board, period)
);

CREATE TABLE rewards (
    board  VARBINARY(255)  NOT NULL,
    period VARBINARY(135)  NOT NULL,
    place  BIGINT UNSIGNED NOT NULL,
    member VARBINARY(255)  NOT NULL,
    coins  BIGINT          NOT NULL,
    PRIMARY KEY (board, period, member)
);

CREATE TABLE wallets (
    member VARBINARY(255) NOT NULL PRIMARY KEY,
    coins  BIGINT         NOT NULL
);
