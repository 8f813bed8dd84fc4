import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.StateRestoreListener;

/** Apache Kafka's own consumer, share consumer and Streams. */
public class Main {
    private static final Duration POLL = Duration.ofSeconds(1);

    public static void main(String[] args) throws Exception {
        Host.serve(instance -> {
            switch (instance.get("program")) {
                case "java" -> consume(instance);
                case "share" -> share(instance);
                default -> stream(instance);
            }
        });
    }

    private static void consume(Host.Instance instance) {
        try (var consumer = new KafkaConsumer<>(instance.settings(), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of(instance.get("topic")));
            while (instance.running) {
                Host.sleep((long) consumer.poll(POLL).count() * instance.number("ms", 0));
            }
        }
    }

    private static void share(Host.Instance instance) {
        try (var consumer = new KafkaShareConsumer<>(instance.settings(), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of(instance.get("topic")));
            while (instance.running) {
                Host.sleep((long) consumer.poll(POLL).count() * instance.number("ms", 0));
            }
        }
    }

    private static void stream(Host.Instance instance) throws Exception {
        Deserializer<byte[]> strict = (topic, value) -> {
            if (Host.isBad(value)) throw new SerializationException("not JSON");
            return value;
        };
        StreamsBuilder builder = new StreamsBuilder();
        var records = builder.stream(instance.get("topic"), Consumed.with(Serdes.ByteArray(), Serdes.serdeFrom(new ByteArraySerializer(), strict)))
                .peek((key, value) -> Host.sleep(instance.number("ms", 0)));
        if (instance.get("store") != null) {
            records.groupByKey().reduce((earlier, later) -> later, Materialized.as(instance.get("store")));
        }
        Properties settings = instance.settings();
        settings.put("application.id", settings.remove("group.id"));
        // Each instance begins with an empty disk, as a pod without a volume does.
        settings.put("state.dir", Files.createTempDirectory(Path.of(instance.get("dir")), "state").toString());
        try (KafkaStreams streams = new KafkaStreams(builder.build(), settings)) {
            streams.setGlobalStateRestoreListener(new SlowDisk(instance.number("restore-per-second", Integer.MAX_VALUE)));
            streams.start();
            while (instance.running && streams.state() != KafkaStreams.State.ERROR) Host.sleep(200);
        }
    }

    /** Makes a restore last minutes without the processor time that a large store would take. */
    private record SlowDisk(int perSecond) implements StateRestoreListener {
        public void onRestoreStart(TopicPartition partition, String store, long start, long end) {}
        public void onBatchRestored(TopicPartition partition, String store, long offset, long count) { Host.sleep(1000 * count / perSecond); }
        public void onRestoreEnd(TopicPartition partition, String store, long count) {}
    }
}
