package feed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.util.JedisURIHelper;
import redis.clients.jedis.util.SafeEncoder;

/** The calls that the consumer makes to a bucket set. */
final class BucketSet {
    /** The offset of a bucket that has taken nothing from a source. */
    static final long NO_OFFSET = -1;

    private static final Set<String> TEMPORARY_ERRORS =
            Set.of("TRYAGAIN", "WRONGBUCKET", "CLUSTERDOWN", "LOADING", "MASTERDOWN", "READONLY");

    /** LB.SETOFFSET with the check of AFTER. It never lowers an offset. */
    private static final String ADVANCE = """
            local source, after, to = ARGV[1], tonumber(ARGV[2]), ARGV[3]
            local last = tonumber(redis.call('LB.OFFSET', KEYS[1], source)) or -1
            if last < after then
                return redis.error_reply('ERR the new offset would skip events')
            elseif last < tonumber(to) then
                redis.call('LB.SETOFFSET', KEYS[1], source, to)
            end
            """;

    private final UnifiedJedis redis;
    private final String prefix;

    BucketSet(String prefix, URI url, boolean isCluster) {
        var node = JedisURIHelper.getHostAndPort(url);
        var config = DefaultJedisClientConfig.builder(url).resp2().timeoutMillis(30_000).build();
        this.prefix = prefix;
        this.redis = isCluster
                ? RedisClusterClient.builder().nodes(Set.of(node)).clientConfig(config)
                        .maxTotalRetriesDuration(Duration.ofSeconds(2)).build()
                : RedisClient.builder().hostAndPort(node).clientConfig(config).build();
    }

    /** Whether the cure is to wait, read the offsets anew and go on from there. */
    static boolean isTemporary(JedisException error) {
        return !(error instanceof JedisDataException)
                || TEMPORARY_ERRORS.contains(error.getMessage().split(" ")[0])
                || error.getMessage().contains("would skip events");
    }

    /** The last offset that each bucket has taken. The array's length is the count of buckets. */
    long[] offsets(String source) {
        long count = (Long) info(0).get("buckets");
        long[] offsets = new long[(int) count];
        for (int bucket = 0; bucket < count; bucket++) {
            Map<Object, Object> info = info(bucket);
            if (!info.get("buckets").equals(count)) {
                throw new JedisDataException("TRYAGAIN the set is being resharded");
            }
            Object offset = toMap(info.get("offsets")).get(source);
            offsets[bucket] = offset == null ? NO_OFFSET : Long.parseLong((String) offset);
        }
        return offsets;
    }

    /** Sends an offset, time, delta and member for each event, and reports the bad events. */
    void feed(int bucket, String source, long after, List<Object> events) {
        List<?> reply = call(command("LB.FEED", bucket)
                .addObjects(source, "AFTER", after == NO_OFFSET ? "-" : after).addObjects(events));
        for (Object item : (List<?>) reply.get(2)) {
            List<?> rejected = (List<?>) item;
            System.err.printf("rejected %s at %s: %s%n", source, rejected.get(0), rejected.get(1));
        }
    }

    /** Moves a bucket's offset from `after` to `to`, past events that belong to other buckets. */
    void advance(int bucket, String source, long after, long to) {
        redis.eval(ADVANCE, 1, prefix + bucket, source, Long.toString(after), Long.toString(to));
    }

    private Map<Object, Object> info(int bucket) {
        Map<Object, Object> info = toMap(call(command("LB.INFO", bucket)));
        if (info.get("buckets") == null) {
            throw new IllegalStateException(
                    prefix + bucket + " is not a bucket of a set; create or restore it");
        }
        return info;
    }

    private CommandArguments command(String name, int bucket) {
        return new CommandArguments(() -> name.getBytes(UTF_8)).key(prefix + bucket);
    }

    private List<?> call(CommandArguments command) {
        return (List<?>) SafeEncoder.encodeObject(redis.executeCommand(command));
    }

    /** RESP2 sends a map as a flat list of names and values. */
    private static Map<Object, Object> toMap(Object reply) {
        var map = new HashMap<>();
        for (var items = ((List<?>) reply).iterator(); items.hasNext(); ) {
            map.put(items.next(), items.next());
        }
        return map;
    }
}
