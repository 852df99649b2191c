// The first calls from Lettuce. Usage: LettuceFirstCalls URL [--cluster]

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.sync.BaseRedisCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;

static final int TRIES = 100;

BaseRedisCommands<String, String> redis;
int buckets = 4;

/** The cluster client routes by the argument that is added as a key. */
List<?> send(String name, String key, Object... rest) {
    ProtocolKeyword keyword = () -> name.getBytes(UTF_8);
    var args = new CommandArgs<>(StringCodec.UTF8).addKey(key);
    for (Object argument : rest) {
        args.addValue(argument.toString());
    }
    // ArrayOutput takes a reply of any shape. A single value becomes a list of one.
    return redis.dispatch(keyword, new ArrayOutput<>(StringCodec.UTF8), args);
}

/** Sends a command, and repeats it after TRYAGAIN with a longer wait each time. */
List<?> call(String name, String key, Object... rest) throws InterruptedException {
    for (int attempt = 1; ; attempt++) {
        try {
            return send(name, key, rest);
        } catch (RedisCommandExecutionException error) {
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
            List<?> reply = call("LB.INCRBY", bucketOf(member), points, member, "ID", match);
            return new BigDecimal((String) reply.get(1));
        } catch (RedisCommandExecutionException error) {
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
    for (Object row : call("LB.TOP", "game:0", 10, "PERIOD", "daily")) {
        System.out.printf("today %s. %s %s%n", ((List<?>) row).toArray());
    }
    IO.println("bob is number " + call("LB.RANK", bucketOf("bob"), "bob").getFirst());
}

void main(String[] args) throws InterruptedException {
    if (List.of(args).contains("--cluster")) {
        try (var client = RedisClusterClient.create(args[0]); var connection = client.connect()) {
            redis = connection.sync();
            play();
        }
    } else {
        try (var client = RedisClient.create(args[0]); var connection = client.connect()) {
            redis = connection.sync();
            play();
        }
    }
}
