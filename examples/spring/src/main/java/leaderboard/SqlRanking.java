package leaderboard;

import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.transaction.annotation.Transactional;

/** Answers from MariaDB, in the board's order. A rank costs one index entry for each row above. */
@Repository
class SqlRanking {
    private final JdbcClient sql;

    SqlRanking(JdbcClient sql) {
        this.sql = sql;
    }

    /** The transaction gives all its queries one snapshot. */
    @Transactional(readOnly = true)
    Page read(Query query) {
        String period = query.label();
        long players = sql.sql("SELECT COUNT(*) FROM scores WHERE period = ?")
            .param(period).query(Long.class).single();
        Optional<Query.Gap> gap = switch (query.anchor()) {
            case Query.Player player -> gapAbove(period, player);
            case Query.Gap given -> Optional.of(given);
        };
        var rows = gap.map(found -> rows(query, countAbove(period, found))).orElse(List.of());
        return new Page("mariadb", period, players, rows);
    }

    private Optional<Query.Gap> gapAbove(String period, Query.Player player) {
        return sql.sql("SELECT score, time FROM scores WHERE period = ? AND player = ?")
            .params(period, player.name()).query(Query.Gap.class).optional().map(Query.Gap::above);
    }

    private long countAbove(String period, Query.Gap gap) {
        return sql.sql("SELECT COUNT(*) FROM scores"
                + " WHERE period = ? AND (score > ? OR score = ? AND time <= ?)")
            .params(period, gap.score(), gap.score(), gap.time()).query(Long.class).single();
    }

    private List<Page.Row> rows(Query query, long aboveAnchor) {
        long skipped = Math.max(0, aboveAnchor - query.above());
        return sql.sql("SELECT player, score, time FROM scores WHERE period = ?"
                + " ORDER BY score DESC, time LIMIT ? OFFSET ?")
            .params(query.label(), aboveAnchor + query.rest() - skipped, skipped)
            .query((row, index) -> Page.Row.of(skipped + index + 1, row.getString("player"),
                row.getBigDecimal("score"), row.getLong("time"), null))
            .list();
    }
}
