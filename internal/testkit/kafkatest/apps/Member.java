import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * One life of a scenario's member. Whoever starts it also restarts it. Told to stop, it leaves the group with no commit.
 * Times that end in ".at" are milliseconds since 1970.
 *
 * <pre>
 * member.topics           what it reads, comma-separated
 * member.seed             decides its noise and its slow records
 * member.record.ms        the mean time for a record
 * member.noise            the standard deviation of a batch's time, over its mean
 * member.slow.one.in      so rare a record takes member.slow.ms longer
 * member.latency.at       from then on a record takes member.latency.factor times as long
 * member.sink.rate        the records a second that a sink takes from its whole group
 * member.delay.ms         it pauses a partition until the next record is so old
 * member.crashes          it reports "crashed" at a record that is cut short, where otherwise it would pause the partition
 * member.hang.at          it stops processing, and stops polling too unless member.hang.polls is set
 * member.seek.at          it skips member.seek.records of member.seek.partition of member.seek.topic, if it owns that
 * member.commit.every.ms  the least time between its commits, with auto commit off
 * member.linger.ms        it closes so long after it has first caught up
 * member.one.batch        it closes after its first batch
 * </pre>
 */
class Member implements ConsumerRebalanceListener {
    private static final Duration POLL = Duration.ofMillis(200);
    /** When each group's sink will have done all that it was given. */
    private static final Map<String, Double> SINK_FREE_AT = new ConcurrentHashMap<>();

    private final String name;
    private final Properties config;
    private final Random random;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Map<TopicPartition, OffsetAndMetadata> processed = new HashMap<>();
    private final Map<TopicPartition, Long> pausedUntil = new HashMap<>();
    private long committedAt = now();
    private boolean worked;
    private double closeAt = Double.MAX_VALUE;

    Member(String name, Properties config) {
        this.name = name;
        this.config = config;
        this.random = new Random(Long.parseLong(config.getProperty("member.seed")));
        this.consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    void run() throws InterruptedException {
        try (consumer) {
            consumer.subscribe(List.of(config.getProperty("member.topics").split(",")), this);
            try {
                while (Consumers.shouldRun(name) && step()) {
                    resumeDue();
                }
                commit();
            } catch (InterruptedException | InterruptException aborted) {
                Thread.interrupted(); // or close() would give up before it has left the group
                forgetWork();
            }
        }
    }

    /** Keeps close() from committing anything new. */
    private void forgetWork() {
        processed.clear();
        Map<TopicPartition, OffsetAndMetadata> commits = consumer.committed(consumer.assignment());
        consumer.assignment().forEach(p -> consumer.seek(p, commits.get(p) == null ? 0 : commits.get(p).offset()));
    }

    /** Polls once, and returns false if that ends its life. */
    private boolean step() throws InterruptedException {
        if (reached("member.hang.at")) {
            if (!config.containsKey("member.hang.polls")) {
                Thread.sleep(Long.MAX_VALUE);
            }
            consumer.pause(consumer.assignment());
        }
        if (reached("member.seek.at")) {
            seek();
        }
        int count = process(consumer.poll(POLL));
        if (now() - committedAt >= number("member.commit.every.ms")) {
            commit();
        }
        worked |= count > 0;
        if (worked && count < number("max.poll.records") && config.containsKey("member.linger.ms")) {
            closeAt = Math.min(closeAt, now() + number("member.linger.ms"));
        }
        return now() < closeAt && !(worked && config.containsKey("member.one.batch"));
    }

    private int process(ConsumerRecords<byte[], byte[]> batch) throws InterruptedException {
        int count = 0;
        for (TopicPartition partition : batch.partitions()) {
            for (ConsumerRecord<byte[], byte[]> record : batch.records(partition)) {
                boolean poison = record.value()[record.value().length - 1] != '}';
                if (poison && config.containsKey("member.crashes")) {
                    work(count);
                    Consumers.report(name, "crashed");
                    Thread.sleep(Long.MAX_VALUE); // until it is stopped, or its process is killed
                }
                long due = poison ? Long.MAX_VALUE : record.timestamp() + (long) number("member.delay.ms");
                if (poison || config.containsKey("member.delay.ms") && due > now()) {
                    consumer.seek(partition, record.offset());
                    consumer.pause(List.of(partition));
                    pausedUntil.put(partition, due);
                    break;
                }
                processed.put(partition, new OffsetAndMetadata(record.offset() + 1));
                count++;
            }
        }
        work(count);
        return count;
    }

    private void work(int count) throws InterruptedException {
        // A log-normal factor has the mean and the deviation asked for, and is never negative.
        double variance = Math.log1p(Math.pow(number("member.noise"), 2));
        double ms = count * number("member.record.ms") * Math.exp(random.nextGaussian() * Math.sqrt(variance) - variance / 2);
        if (reached("member.latency.at")) {
            ms *= number("member.latency.factor");
        }
        for (int i = 0; i < count && config.containsKey("member.slow.one.in"); i++) {
            ms += random.nextDouble() * number("member.slow.one.in") < 1 ? number("member.slow.ms") : 0;
        }
        if (count > 0 && config.containsKey("member.sink.rate")) {
            double takes = count * 1000 / number("member.sink.rate");
            double done = SINK_FREE_AT.compute(config.getProperty("group.id"), (group, free) -> Math.max(now(), free == null ? 0 : free) + takes);
            ms = Math.max(ms, done - now());
        }
        Thread.sleep(Math.round(ms));
    }

    private void resumeDue() {
        List<TopicPartition> due = pausedUntil.keySet().stream().filter(p -> pausedUntil.get(p) <= now()).toList();
        consumer.resume(due);
        due.forEach(pausedUntil::remove);
    }

    private void seek() {
        config.remove("member.seek.at");
        TopicPartition partition = new TopicPartition(config.getProperty("member.seek.topic"), (int) number("member.seek.partition"));
        if (consumer.assignment().contains(partition)) {
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            consumer.seek(partition, Math.min(end, consumer.position(partition) + (long) number("member.seek.records")));
        }
    }

    private void commit() {
        if (processed.isEmpty() || "true".equals(config.getProperty("enable.auto.commit"))) {
            return;
        }
        try {
            consumer.commitSync(processed);
        } catch (InterruptException e) {
            throw e;
        } catch (KafkaException refused) {
            Consumers.report(name, refused.getClass().getSimpleName());
        }
        processed.clear();
        committedAt = now();
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        commit();
        onPartitionsLost(partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        processed.keySet().removeAll(partitions);
        pausedUntil.keySet().removeAll(partitions);
    }

    private boolean reached(String key) {
        return config.containsKey(key) && now() >= number(key);
    }

    private double number(String key) {
        return Double.parseDouble(config.getProperty(key, "0"));
    }

    private static long now() {
        return System.currentTimeMillis();
    }
}
