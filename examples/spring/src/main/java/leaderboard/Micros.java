package leaderboard;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Times are stored as Unix microseconds, which is as fine as a board's times are. */
final class Micros {
    private Micros() {}

    static long of(Instant instant) {
        return ChronoUnit.MICROS.between(Instant.EPOCH, instant);
    }

    static Instant toInstant(long micros) {
        return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    }

    /** Commands take a time as milliseconds with three decimals. */
    static String toMillis(long micros) {
        return BigDecimal.valueOf(micros, 3).toPlainString();
    }

    static long fromMillis(String millis) {
        return new BigDecimal(millis).movePointRight(3).longValueExact();
    }
}
