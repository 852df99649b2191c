package leaderboard;

import java.math.BigDecimal;
import java.util.List;

/** The reply to a read. {@code source} is "redis" or "mariadb". */
record Page(String source, String period, long players, List<Row> rows) {
    /** The score is text, since JavaScript would round it. {@code was} is the rank at midnight. */
    record Row(long rank, String player, String score, Long was, String cursor) {
        static Row of(long rank, String player, BigDecimal score, long time, Long was) {
            String text = score.setScale(2).toPlainString();
            return new Row(rank, player, text, was, text + "_" + time);
        }
    }
}
