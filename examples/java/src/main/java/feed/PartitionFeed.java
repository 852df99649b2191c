package feed;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;
import java.util.zip.CRC32;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Feeds one partition to the buckets. After any error, drop it and make a new one. */
final class PartitionFeed {
    private static final Duration CHECKPOINT_INTERVAL = Duration.ofSeconds(1);
    private static final byte[] EMPTY = {};

    private final BucketSet set;
    private final String source;
    /** The last offset that each bucket has acknowledged. */
    private final long[] taken;
    private long lastCheckpoint = System.nanoTime();

    PartitionFeed(BucketSet set, TopicPartition partition) {
        this.set = set;
        this.source = partition.topic() + "/" + partition.partition();
        this.taken = set.offsets(source);
    }

    /** The offset of the bucket that is furthest behind. Reading must resume after it. */
    long lowestOffset() {
        return Arrays.stream(taken).min().orElseThrow();
    }

    /** Sends each bucket its events. A bucket skips those that it has taken before. */
    void feed(List<ConsumerRecord<byte[], byte[]>> records) {
        var batches = new TreeMap<Integer, List<ConsumerRecord<byte[], byte[]>>>();
        for (var record : records) {
            batches.computeIfAbsent(bucketOf(member(record)), _ -> new ArrayList<>()).add(record);
        }
        batches.forEach((bucket, batch) -> {
            var events = new ArrayList<>();
            for (var record : batch) {
                Collections.addAll(
                        events, record.offset(), record.timestamp(), delta(record), member(record));
            }
            set.feed(bucket, source, taken[bucket], events);
            taken[bucket] = Math.max(taken[bucket], batch.getLast().offset());
        });
    }

    /**
     * Now and then, tells every bucket that the partition has been fed up to this offset. Without
     * that, a bucket that gets no more events would never show that it has lost some, and its old
     * offset would send the next consumer far back.
     */
    void checkpoint(long offset) {
        if (System.nanoTime() - lastCheckpoint < CHECKPOINT_INTERVAL.toNanos()) {
            return;
        }
        for (int bucket = 0; bucket < taken.length; bucket++) {
            set.advance(bucket, source, taken[bucket], offset);
            taken[bucket] = Math.max(taken[bucket], offset);
        }
        lastCheckpoint = System.nanoTime();
    }

    private int bucketOf(byte[] member) {
        var crc = new CRC32();
        crc.update(member);
        return (int) (crc.getValue() % taken.length);
    }

    private static byte[] member(ConsumerRecord<byte[], byte[]> record) {
        return record.key() == null ? EMPTY : record.key();
    }

    /** The board rejects an empty delta, and moves past the event. */
    private static byte[] delta(ConsumerRecord<byte[], byte[]> record) {
        return record.key() == null || record.value() == null ? EMPTY : record.value();
    }
}
