package leaderboard;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

/** The truth, in MariaDB: a log of changes, and the scores that they add up to. */
@Repository
class Ledger {
    enum Operation { SET, ADD }

    record Write(String key, Operation operation, String player, BigDecimal amount, Instant at) {}

    record Change(long time, String player, BigDecimal delta) {}

    private final JdbcClient sql;

    Ledger(JdbcClient sql) {
        this.sql = sql;
    }

    /** Applies all writes or none, and returns the time of the log's last change. */
    @Transactional
    long apply(List<Write> writes) {
        // Writers queue for this row, so changes are committed in the order of their times.
        long time = sql.sql("SELECT time FROM last_change FOR UPDATE").query(Long.class).single();
        for (Write write : writes) {
            if (!isRetry(write)) {
                time = Math.max(time + 1, Micros.of(write.at()));
                append(write, time);
            }
        }
        sql.sql("UPDATE last_change SET time = ?").param(time).update();
        return time;
    }

    private boolean isRetry(Write write) {
        var isSame = sql.sql("SELECT (operation, player, amount) = (?, ?, ?) FROM changes"
                + " WHERE request_key = ?")
            .params(write.operation().name(), write.player(), write.amount(), write.key())
            .query(Boolean.class).optional();
        if (!isSame.orElse(true)) {
            throw new ResponseStatusException(HttpStatus.CONFLICT,
                "this Idempotency-Key was used for a different request");
        }
        return isSame.isPresent();
    }

    private void append(Write write, long time) {
        BigDecimal delta = switch (write.operation()) {
            case ADD -> write.amount();
            case SET -> write.amount().subtract(score("total", write.player()));
        };
        sql.sql("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)")
            .params(time, write.key(), write.operation().name(), write.player(), write.amount(),
                delta)
            .update();
        for (Period period : Period.values()) {
            String label = period.label(Micros.toInstant(time));
            BigDecimal score = score(label, write.player()).add(delta);
            Input.requireInRange("the new score for " + label, score);
            // As on a board, a score that stays the same keeps its time, and so its place.
            sql.sql("""
                INSERT INTO scores VALUES (?, ?, ?, ?) ON DUPLICATE KEY UPDATE
                    time = IF(score = VALUES(score), time, VALUES(time)), score = VALUES(score)""")
                .params(label, write.player(), score, time).update();
        }
    }

    private BigDecimal score(String period, String player) {
        return sql.sql("SELECT score FROM scores WHERE period = ? AND player = ?")
            .params(period, player).query(BigDecimal.class).optional().orElse(BigDecimal.ZERO);
    }

    long lastTime() {
        return sql.sql("SELECT time FROM last_change").query(Long.class).single();
    }

    boolean hasChangeAt(long time) {
        return sql.sql("SELECT EXISTS (SELECT * FROM changes WHERE time = ?)")
            .param(time).query(Boolean.class).single();
    }

    List<Change> changesAfter(long time, int count) {
        return sql.sql("SELECT time, player, delta FROM changes WHERE time > ?"
                + " ORDER BY time LIMIT ?")
            .params(time, count).query(Change.class).list();
    }
}
