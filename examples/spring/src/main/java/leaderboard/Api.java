package leaderboard;

import java.math.BigDecimal;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** The REST calls. Names stay out of paths, where a slash or a dot would have a meaning. */
@RestController
@RequestMapping("/api")
class Api {
    private static final String KEY = "Idempotency-Key";

    /** Jackson hands over a JSON number as it was written, so no digit is lost. */
    record SetRequest(String player, String score) {}

    record AddRequest(String player, String points) {}

    private final Leaderboard leaderboard;
    private final Clock clock;

    Api(Leaderboard leaderboard, Clock clock) {
        this.leaderboard = leaderboard;
        this.clock = clock;
    }

    @PostMapping("/set")
    Page set(@RequestHeader(KEY) String key, @RequestBody SetRequest body) {
        return write(key, Ledger.Operation.SET, body.player(), Input.amount("score", body.score()));
    }

    @PostMapping("/add")
    Page add(@RequestHeader(KEY) String key, @RequestBody AddRequest body) {
        BigDecimal points = Input.amount("points", body.points());
        return write(key, Ledger.Operation.ADD, body.player(), points);
    }

    private Page write(String key, Ledger.Operation operation, String player, BigDecimal amount) {
        leaderboard.write(List.of(new Ledger.Write(Input.name(KEY, key), operation,
            Input.name("player", player), amount, clock.instant())));
        return rank(player, "total", 0);
    }

    @PostMapping("/demo")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void demo(@RequestHeader(KEY) String key) {
        leaderboard.write(DemoData.matches(Input.name(KEY, key), clock.instant()));
    }

    @GetMapping("/rank")
    Page rank(
            @RequestParam String player,
            @RequestParam(defaultValue = "total") String period,
            @RequestParam(defaultValue = "2") int neighbours) {
        var anchor = new Query.Player(Input.name("player", player));
        int above = Input.count("neighbours", neighbours, 0);
        Page page = leaderboard.read(
            new Query(Input.period(period), clock.instant(), anchor, above, above + 1));
        if (page.rows().isEmpty()) {
            throw new ResponseStatusException(HttpStatus.NOT_FOUND,
                player + " has no score in this period");
        }
        return page;
    }

    @GetMapping("/page")
    Page page(
            @RequestParam(defaultValue = "total") String period,
            @RequestParam(defaultValue = "10") int count,
            @RequestParam(required = false) String after,
            @RequestParam(required = false) String before) {
        Input.require(after == null || before == null, "give either after or before, not both");
        Input.count("count", count, 1);
        Instant now = clock.instant();
        if (before != null) {
            var gap = before.equals("end") ? Query.Gap.BOTTOM : Input.cursor(before, now).above();
            return leaderboard.read(new Query(Input.period(period), now, gap, count, 0));
        }
        var gap = after == null ? Query.Gap.TOP : Input.cursor(after, now);
        return leaderboard.read(new Query(Input.period(period), now, gap, 0, count));
    }
}
