package feed;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Counts each record of a Kafka topic exactly once in a bucket set. A record's key is the member,
 * its value is the delta as text, and its timestamp is the event's time.
 *
 * <p>The buckets store the offsets together with the scores, so nothing is committed to Kafka. A
 * start, a rebalance, a failover and a reshard all have one cure: ask the buckets where they are,
 * and read on from there.
 */
public final class KafkaFeed implements ConsumerRebalanceListener {
    private static final String USAGE =
            "Usage: feed.KafkaFeed CONSUMER.properties TOPIC KEY-PREFIX URL [--cluster]";
    private static final Duration WAIT = Duration.ofMillis(200);

    private final Consumer<byte[], byte[]> kafka;
    private final BucketSet set;
    /** An assigned partition is paused for as long as it has no entry here. */
    private final Map<TopicPartition, PartitionFeed> feeds = new HashMap<>();

    private KafkaFeed(Consumer<byte[], byte[]> kafka, BucketSet set) {
        this.kafka = kafka;
        this.set = set;
    }

    private void run(String topic) throws InterruptedException {
        kafka.subscribe(List.of(topic), this);
        while (true) {
            var records = kafka.poll(WAIT);
            try {
                kafka.assignment().forEach(partition -> serve(partition, records));
            } catch (JedisException error) {
                if (!BucketSet.isTemporary(error)) {
                    throw error;
                }
                System.err.println("going back to the buckets' offsets: " + error.getMessage());
                suspend(kafka.assignment());
                Thread.sleep(WAIT);
            }
        }
    }

    private void serve(TopicPartition partition, ConsumerRecords<byte[], byte[]> records) {
        PartitionFeed feed = feeds.get(partition);
        if (feed == null) {
            resume(partition);
        } else {
            feed.feed(records.records(partition));
            feed.checkpoint(kafka.position(partition) - 1);
        }
    }

    private void suspend(Collection<TopicPartition> partitions) {
        feeds.keySet().removeAll(partitions);
        kafka.pause(partitions);
    }

    private void resume(TopicPartition partition) {
        var feed = new PartitionFeed(set, partition);
        if (feed.lowestOffset() == BucketSet.NO_OFFSET) {
            kafka.seekToBeginning(List.of(partition));
        } else {
            kafka.seek(partition, feed.lowestOffset() + 1);
        }
        kafka.resume(List.of(partition));
        feeds.put(partition, feed);
        System.err.println("reading " + partition);
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        suspend(partitions);
        // Kafka requires a position even for a paused partition. `resume` sets the real one.
        partitions.forEach(partition -> kafka.seek(partition, 0));
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        feeds.keySet().removeAll(partitions);
    }

    private static Consumer<byte[], byte[]> consumer(Path file) throws IOException {
        var settings = new Properties();
        try (var reader = Files.newBufferedReader(file)) {
            settings.load(reader);
        }
        settings.put("enable.auto.commit", "false");
        // A reset would pass over deleted records in silence.
        settings.put("auto.offset.reset", "none");
        settings.put("isolation.level", "read_committed");
        var bytes = new ByteArrayDeserializer();
        return new KafkaConsumer<>(settings, bytes, bytes);
    }

    static void main(String[] args) throws IOException, InterruptedException {
        boolean isCluster = args.length == 5 && args[4].equals("--cluster");
        if (args.length != 4 && !isCluster) {
            System.err.println(USAGE);
            System.exit(2);
        }
        var set = new BucketSet(args[2], URI.create(args[3]), isCluster);
        try (var kafka = consumer(Path.of(args[0]))) {
            new KafkaFeed(kafka, set).run(args[1]);
        } catch (OffsetOutOfRangeException error) {
            throw new IllegalStateException("the buckets need offsets that Kafka does not have: "
                    + error.offsetOutOfRangePartitions(), error);
        }
    }
}
