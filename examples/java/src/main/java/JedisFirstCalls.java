// The first calls from Jedis. Usage: JedisFirstCalls URL [--cluster]

import static java.nio.charset.StandardCharsets.UTF_8;

import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.JedisURIHelper;
import redis.clients.jedis.util.SafeEncoder;

static final int TRIES = 100;

UnifiedJedis redis;
int buckets = 4;

/** The cluster client routes by the argument that is added as a key. */
Object send(String name, String key, Object... rest) {
    var command = new CommandArguments(() -> name.getBytes(UTF_8)).key(key).addObjects(rest);
    return SafeEncoder.encodeObject(redis.executeCommand(command));
}

/** Sends a command, and repeats it after TRYAGAIN with a longer wait each time. */
Object call(String name, String key, Object... rest) throws InterruptedException {
    for (int attempt = 1; ; attempt++) {
        try {
            return send(name, key, rest);
        } catch (JedisDataException error) {
            if (!error.getMessage().startsWith("TRYAGAIN") || attempt == TRIES) {
                throw error;
            }
            Thread.sleep(10L * attempt);
        }
    }
}

String bucketOf(String member) {
    var crc = new CRC32();
    crc.update(member.getBytes(UTF_8));
    return "game:" + crc.getValue() % buckets;
}

/** Returns the new score. With an ID, an increment counts once however often it is sent. */
BigDecimal add(String member, int points, String match) throws InterruptedException {
    while (true) {
        try {
            Object reply = call("LB.INCRBY", bucketOf(member), points, member, "ID", match);
            return new BigDecimal((String) ((List<?>) reply).get(1));
        } catch (JedisDataException error) {
            String message = error.getMessage();
            if (!message.startsWith("WRONGBUCKET")) {
                throw error;
            }
            // The set has grown, and the error ends with its new count.
            buckets = Integer.parseInt(message.substring(message.lastIndexOf(' ') + 1));
        }
    }
}

void play() throws InterruptedException {
    call("LB.CREATE", "game:0", "BUCKETS", buckets, "DAILY", 7);
    IO.println("zoë has " + add("zoë", 50, "match-1"));
    IO.println("bob has " + add("bob", 50, "match-1"));
    IO.println("ann has " + add("ann", 70, "match-1"));
    for (Object row : (List<?>) call("LB.TOP", "game:0", 10, "PERIOD", "daily")) {
        System.out.printf("today %s. %s %s%n", ((List<?>) row).toArray());
    }
    IO.println("bob is number " + call("LB.RANK", bucketOf("bob"), "bob"));
}

void main(String[] args) throws InterruptedException {
    var url = URI.create(args[0]);
    var node = JedisURIHelper.getHostAndPort(url);
    var config = DefaultJedisClientConfig.builder(url).timeoutMillis(30_000).build();
    try (UnifiedJedis client = List.of(args).contains("--cluster")
            ? RedisClusterClient.builder().nodes(Set.of(node)).clientConfig(config).build()
            : RedisClient.builder().hostAndPort(node).clientConfig(config).build()) {
        redis = client;
        play();
    }
}
