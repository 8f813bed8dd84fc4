import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;

/**
 * One consumer. These properties say how it behaves:
 *
 * <pre>
 * app.topics           what it reads, comma-separated
 * app.assign           "true" to take all partitions without joining the group
 * app.ms.per.record    how long a record takes
 * app.sink             the name of a sink that takes one batch at a time from all who share it
 * app.commit           with auto commit off: "never", or "processed" for the last offset instead of the next
 * app.commit.every.ms  the least time between its commits
 * app.on.poison        "crash" or "pause" at a record whose value opens with a brace and is cut short
 * app.lifetime.ms      it closes after so long, and starts again
 * app.hang.after.ms    it stops polling after so long
 * app.skip.after.ms    it seeks to the end once, after so long
 * app.rejoin.every.ms  it asks for a rebalance so often
 * application.id       makes it a Kafka Streams application instead
 * </pre>
 */
class App {
    private static final Map<String, Lock> SINKS = new ConcurrentHashMap<>();
    private static final long RESTART_MS = 1500;

    private final String name;
    private final Properties config;
    private final List<String> topics;

    private KafkaConsumer<byte[], byte[]> consumer;
    private final Map<TopicPartition, OffsetAndMetadata> processed = new HashMap<>();
    private final Map<String, Long> timers = new HashMap<>();

    App(String name, Properties config) {
        this.name = name;
        this.config = config;
        this.topics = List.of(config.getProperty("app.topics").split(","));
    }

    void run() throws InterruptedException {
        if (config.containsKey("application.id")) {
            stream();
        }
        if (config.containsKey("app.lifetime.ms") || config.containsKey("app.on.poison")) {
            // A process that restarts gets its default id again, where a new consumer in this one would get the next.
            config.putIfAbsent("client.id", "consumer-" + config.getProperty("group.id") + "-" + name);
        }
        while (Consumers.shouldRun(name)) {
            consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            processed.clear();
            timers.clear();
            try {
                consume();
            } catch (FencedInstanceIdException e) {
                Consumers.report(name, "fenced");
            } finally {
                Thread.interrupted(); // or close() would give up before it has left the group
                consumer.close();
            }
            Consumers.report(name, "restarted");
            Thread.sleep(RESTART_MS);
        }
    }

    private void stream() throws InterruptedException {
        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(topics).foreach((key, value) -> {});
        KafkaStreams streams = new KafkaStreams(builder.build(), config);
        try {
            streams.start();
            Thread.sleep(Long.MAX_VALUE);
        } finally {
            streams.close();
        }
    }

    private void consume() throws InterruptedException {
        if (is("app.assign", "true")) {
            consumer.assign(topics.stream().flatMap(t -> consumer.partitionsFor(t).stream())
                    .map(p -> new TopicPartition(p.topic(), p.partition())).toList());
        } else {
            consumer.subscribe(topics);
        }
        while (!due("app.lifetime.ms") && process(consumer.poll(Duration.ofMillis(500)))) {
            if (is("enable.auto.commit", "false") && !is("app.commit", "never")
                    && (!config.containsKey("app.commit.every.ms") || due("app.commit.every.ms"))) {
                commit();
            }
            if (due("app.hang.after.ms")) {
                Consumers.report(name, "hung");
                Thread.sleep(Long.MAX_VALUE);
            }
            if (due("app.skip.after.ms")) {
                config.remove("app.skip.after.ms");
                consumer.seekToEnd(consumer.assignment());
                Consumers.report(name, "skipped");
            }
            if (due("app.rejoin.every.ms")) {
                consumer.enforceRebalance();
            }
        }
    }

    /** Returns false if a record made it crash. */
    private boolean process(ConsumerRecords<byte[], byte[]> batch) throws InterruptedException {
        for (TopicPartition partition : batch.partitions()) {
            for (ConsumerRecord<byte[], byte[]> record : batch.records(partition)) {
                byte[] value = record.value();
                if (config.containsKey("app.on.poison") && value[0] == '{' && value[value.length - 1] != '}') {
                    if (is("app.on.poison", "crash")) {
                        return false;
                    }
                    consumer.pause(List.of(partition));
                    break;
                }
                processed.put(partition, new OffsetAndMetadata(record.offset() + (is("app.commit", "processed") ? 0 : 1)));
            }
        }
        Lock sink = SINKS.computeIfAbsent(config.getProperty("app.sink", "own " + name), key -> new ReentrantLock(true));
        sink.lockInterruptibly();
        try {
            Thread.sleep(Math.round(batch.count() * Double.parseDouble(config.getProperty("app.ms.per.record", "0"))));
        } finally {
            sink.unlock();
        }
        return true;
    }

    /** It names the offsets: under KIP-848, an evicted member's bare commitSync() commits nothing and throws nothing. */
    private void commit() {
        try {
            if (!processed.isEmpty()) {
                consumer.commitSync(processed);
            }
        } catch (InterruptException | FencedInstanceIdException e) {
            throw e;
        } catch (KafkaException e) {
            Consumers.report(name, e.getClass().getSimpleName());
        }
        processed.clear();
    }

    private boolean is(String key, String value) {
        return value.equals(config.getProperty(key));
    }

    /** Whether the milliseconds that a key gives have passed since it was last due, or since the first assignment. */
    private boolean due(String key) {
        long now = System.currentTimeMillis();
        boolean started = timers.containsKey(key) || !consumer.assignment().isEmpty() || key.equals("app.lifetime.ms");
        if (!config.containsKey(key) || !started || now - timers.computeIfAbsent(key, k -> now) < Long.parseLong(config.getProperty(key))) {
            return false;
        }
        timers.put(key, now);
        return true;
    }
}
