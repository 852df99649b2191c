package leaderboard;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.IsoFields;
import java.util.Locale;

enum Period {
    TOTAL, WEEKLY, DAILY;

    /** The board's label for the period that holds this instant. MariaDB uses the same labels. */
    String label(Instant instant) {
        LocalDate day = LocalDate.ofInstant(instant, ZoneOffset.UTC);
        return switch (this) {
            case TOTAL -> "total";
            case WEEKLY -> String.format(Locale.ROOT, "%d-W%02d",
                day.get(IsoFields.WEEK_BASED_YEAR), day.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
            case DAILY -> day.toString();
        };
    }
}
