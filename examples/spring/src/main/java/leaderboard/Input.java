package leaderboard;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.Locale;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Checks what a request says. Anything wrong gets the status 400 and the reason. */
final class Input {
    /** DECIMAL(18,2) holds less than this. MariaDB might round or clamp a score in silence. */
    static final BigDecimal SCORE_LIMIT = BigDecimal.TEN.pow(16);

    private Input() {}

    static void require(boolean holds, String reason) {
        if (!holds) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, reason);
        }
    }

    /** Half of a surrogate pair would be stored as '?', and so merge two names. */
    static String name(String field, String text) {
        require(text != null && !text.isBlank(), field + " is missing or blank");
        require(text.codePoints().count() <= 64, field + " has more than 64 characters");
        require(text.matches("[^\\p{Cc}\\p{Cs}]*"), field + " has a control or invalid character");
        return text;
    }

    static BigDecimal amount(String field, String text) {
        require(text != null && text.matches("[-+]?\\d{1,40}(\\.\\d{1,40})?([eE][-+]?\\d{1,3})?"),
            field + " must be a decimal number, such as 12.50");
        BigDecimal amount = new BigDecimal(text).stripTrailingZeros();
        require(amount.scale() <= 2, field + " has more than two decimals");
        requireInRange(field, amount);
        return amount.setScale(2);
    }

    static void requireInRange(String what, BigDecimal score) {
        require(score.abs().compareTo(SCORE_LIMIT) < 0,
            what + " is out of range: at most 16 digits fit before the point");
    }

    static int count(String field, int count, int least) {
        require(least <= count && count <= 100, field + " must be from " + least + " to 100");
        return count;
    }

    static Period period(String text) {
        require(text.matches("total|weekly|daily"), "period must be total, weekly or daily");
        return Period.valueOf(text.toUpperCase(Locale.ROOT));
    }

    /** The board refuses a time that is tiny, or is more than ten minutes ahead. */
    static Query.Gap cursor(String text, Instant now) {
        require(text.matches("-?\\d{1,16}\\.\\d\\d_[1-9]\\d{15}"), "the cursor is damaged");
        String[] parts = text.split("_");
        var gap = new Query.Gap(new BigDecimal(parts[0]), Long.parseLong(parts[1]));
        require(gap.time() < Micros.of(now.plusSeconds(300)), "the cursor is from the future");
        return gap;
    }
}
