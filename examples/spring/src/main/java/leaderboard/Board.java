package leaderboard;

import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ValueOutput;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.stereotype.Component;

/**
 * The calls to rankboard, on one server or a cluster. The board's offset is the time of the last
 * change that it has taken from the ledger.
 */
@Component
class Board {
    private static final RedisScript<?> RESET = script("reset");
    private static final RedisScript<?> FEED = script("feed");
    private static final RedisScript<?> READ = script("read");

    /** Tells a failure of Redis from one of MariaDB, since Spring throws the same for both. */
    static final class Unavailable extends RuntimeException {
        private static final long serialVersionUID = 1;

        Unavailable(RuntimeException cause) {
            super(cause);
        }
    }

    private final StringRedisTemplate redis;
    private final String key;

    Board(StringRedisTemplate redis, @Value("${leaderboard.key}") String key) {
        this.redis = redis;
        this.key = key;
    }

    /** Gives -1 if the board is missing. */
    long offset() {
        String offset = command("LB.OFFSET", key, "mariadb");
        return offset == null ? -1 : Long.parseLong(offset);
    }

    /** Makes an empty board with the offset 0, unless another instance has got there first. */
    void reset(long offset) {
        run(RESET, List.of(offset));
    }

    /** The board skips changes that it has, and refuses all if it is behind {@code offset}. */
    void feed(long offset, List<Ledger.Change> changes, boolean startArrows) {
        List<Object> args = new ArrayList<>(List.of(offset, startArrows));
        for (Ledger.Change change : changes) {
            args.addAll(List.of(
                change.time(), Micros.toMillis(change.time()), change.delta(), change.player()));
        }
        run(FEED, args);
    }

    /** Gives nothing if the board is behind {@code offset}. */
    Optional<Page> read(Query query, long offset) {
        List<Object> args = new ArrayList<>(List.of(
            offset, query.label(), query.period() != Period.DAILY, query.above(), query.rest()));
        args.addAll(switch (query.anchor()) {
            case Query.Player(var name) -> List.of("LB.RANK", name);
            case Query.Gap(var score, var time) ->
                List.of("LB.RANKOF", score, "AT", Micros.toMillis(time));
        });
        List<?> reply = run(READ, args);
        if (reply.isEmpty()) {
            return Optional.empty();
        }
        var rows = reply.stream().skip(1).map(fields -> row((List<?>) fields)).toList();
        return Optional.of(new Page("redis", query.label(), (Long) reply.getFirst(), rows));
    }

    private static Page.Row row(List<?> fields) {
        return Page.Row.of((Long) fields.get(0), (String) fields.get(1),
            new BigDecimal((String) fields.get(2)), Micros.fromMillis((String) fields.get(3)),
            fields.size() > 4 ? (Long) fields.get(4) : null);
    }

    /** Sends a command that replies with a string. A cluster routes it by its first argument. */
    private String command(String name, String... args) {
        var bytes = Stream.of(args).map(arg -> arg.getBytes(StandardCharsets.UTF_8));
        return (String) call(() -> {
            try (var connection = redis.getRequiredConnectionFactory().getConnection()) {
                return ((LettuceConnection) connection).execute(
                    name, new ValueOutput<>(StringCodec.UTF8), bytes.toArray(byte[][]::new));
            }
        });
    }

    private List<?> run(RedisScript<?> script, List<?> args) {
        Object[] texts = args.stream().map(String::valueOf).toArray();
        return (List<?>) call(() -> redis.execute(script, List.of(key), texts));
    }

    private static Object call(Supplier<?> call) {
        try {
            return call.get();
        } catch (RuntimeException error) {
            throw new Unavailable(error);
        }
    }

    private static RedisScript<?> script(String name) {
        return RedisScript.of(new ClassPathResource("redis/" + name + ".lua"), List.class);
    }
}
