package leaderboard;

import java.math.BigDecimal;
import java.time.Instant;

/** Asks for up to {@code above} rows before the anchor, and up to {@code rest} from it onwards. */
record Query(Period period, Instant now, Anchor anchor, int above, int rest) {
    sealed interface Anchor {}

    record Player(String name) implements Anchor {}

    /** The gap just below the row with this score and time, even if that row has moved since. */
    record Gap(BigDecimal score, long time) implements Anchor {
        private static final long ANY_TIME = Micros.of(Instant.parse("2020-01-01T00:00:00Z"));
        static final Gap TOP = new Gap(Input.SCORE_LIMIT, ANY_TIME);
        static final Gap BOTTOM = new Gap(Input.SCORE_LIMIT.negate(), ANY_TIME);

        /** The gap just above the same row. No two rows have the same time. */
        Gap above() {
            return new Gap(score, time - 1);
        }
    }

    String label() {
        return period.label(now);
    }
}
