import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.zip.CRC32;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Saves one record, moves a group past it, and writes it back. Kafka's console tools cannot: they treat a record as a line of text.
 * It prints nothing of the record, and exits with 1 unless the step was done. It needs a JDK and Kafka's jars.
 */
public class RecordTool {
    static final String USAGE = "usage: kafka-run-class.sh RecordTool.java save|skip|replay --bootstrap-server BROKER"
        + " --topic TOPIC --partition N --offset N [--command-config FILE] [--group GROUP, to skip]";
    static final List<String> FLAGS = List.of("--bootstrap-server", "--topic", "--partition", "--offset", "--command-config", "--group");
    static final Duration FETCH_TIMEOUT = Duration.ofSeconds(60);
    /** Leaves room for the rest of a file's name within 255 characters. */
    static final int LONGEST_TOPIC_IN_NAME = 200;
    /** Stands for null in a copy, where all bytes are in Base64. */
    static final String NULL = "-";

    final Map<String, String> flags = new HashMap<>();
    final TopicPartition partition;
    final long offset;
    final Path file;

    public static void main(String[] args) {
        try {
            var tool = new RecordTool(args);
            switch (args[0]) {
                case "save": tool.save(); break;
                case "skip": tool.skip(); break;
                case "replay": tool.replay(); break;
                default: throw new Refusal(USAGE);
            }
        } catch (Exception failure) {
            for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
                System.err.println("Error: " + (cause instanceof Refusal ? cause.getMessage() : cause));
            }
            System.exit(1);
        }
    }

    RecordTool(String[] args) {
        require(args.length % 2 == 1, USAGE);
        for (int i = 1; i < args.length; i += 2) {
            require(FLAGS.contains(args[i]) && flags.put(args[i], args[i + 1]) == null, USAGE);
        }
        var topic = flag("--topic");
        require(topic.matches("[\\w.-]+"), "--topic is not the name of a topic");
        partition = new TopicPartition(topic, Integer.parseInt(flag("--partition")));
        offset = Long.parseLong(flag("--offset"));
        var prefix = topic.substring(0, Math.min(topic.length(), LONGEST_TOPIC_IN_NAME));
        file = Path.of(prefix + "-" + partition.partition() + "-" + offset + ".record").toAbsolutePath();
    }

    /** The file appears whole or not at all, and only its owner can read it. */
    void save() throws IOException {
        require(Files.notExists(file), file + " exists, and is left as it is");
        var copy = fetchCopy();
        var partial = Files.createTempFile(file.getParent(), null, ".partial");
        try {
            Files.writeString(partial, copy, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            Files.move(partial, file);
        } finally {
            Files.deleteIfExists(partial);
        }
        System.out.println("Saved " + place() + " to " + file);
    }

    /** Compares the copy with the log, since another cluster or a recreated topic has another record at the same offset. */
    void skip() throws Exception {
        var group = flag("--group");
        require(readCopy().equals(fetchCopy()), file + " differs from the record at " + place());
        try (var admin = Admin.create(config())) {
            var commit = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get().get(partition);
            // From an earlier commit, the move would drop the good records between.
            require(commit != null && commit.offset() == offset, "the group's commit is not at " + place());
            var next = new OffsetAndMetadata(offset + 1, commit.metadata());
            admin.alterConsumerGroupOffsets(group, Map.of(partition, next)).partitionResult(partition).get();
        } catch (ExecutionException e) {
            require(!(e.getCause() instanceof UnknownMemberIdException), "the group has members; stop them first");
            throw e;
        }
        System.out.println("Moved the group past " + place());
    }

    /** Appends the record to the partition that it came from. */
    void replay() throws Exception {
        var lines = new ArrayList<String[]>();
        readCopy().lines().forEach(line -> lines.add(line.split(" ", -1)));
        long timestamp = Long.parseLong(lines.get(1)[1]);
        var record = new ProducerRecord<>(partition.topic(), partition.partition(), timestamp < 0 ? null : timestamp,
            decode(lines.get(2)[1]), decode(lines.get(3)[1]));
        for (var header : lines.subList(4, lines.size() - 1)) {
            record.headers().add(new String(decode(header[1]), UTF_8), decode(header[2]));
        }
        var config = config();
        config.put("acks", "all");
        config.put("max.request.size", Integer.MAX_VALUE); // the topic's own limit decides
        config.put("buffer.memory", Integer.MAX_VALUE);
        try (var producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer())) {
            System.out.println("Wrote the record to offset " + producer.send(record).get().offset() + " of " + partition);
        }
    }

    String fetchCopy() throws IOException {
        var config = config();
        config.put("auto.offset.reset", "none");
        config.put("allow.auto.create.topics", false);
        try (var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, offset);
            for (long deadline = System.nanoTime() + FETCH_TIMEOUT.toNanos(); System.nanoTime() - deadline < 0; ) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    require(record.offset() == offset, "there is no record at " + place() + "; the next is at " + record.offset());
                    return copyOf(record);
                }
            }
        }
        throw new Refusal("no record came from " + place() + " in " + FETCH_TIMEOUT.toSeconds() + " s");
    }

    String copyOf(ConsumerRecord<byte[], byte[]> record) {
        var copy = new StringBuilder(place() + "\n");
        copy.append("timestamp " + record.timestamp() + "\n");
        copy.append("key " + encode(record.key()) + "\n");
        copy.append("value " + encode(record.value()) + "\n");
        for (var header : record.headers()) {
            require(!header.key().contains("\uFFFD"), "a header's name is not UTF-8, so Kafka's Java client cannot copy it exactly");
            copy.append("header " + encode(header.key().getBytes(UTF_8)) + " " + encode(header.value()) + "\n");
        }
        return withChecksum(copy.toString());
    }

    String readCopy() throws IOException {
        require(Files.exists(file), file + " is missing; save the record first");
        var copy = new String(Files.readAllBytes(file), UTF_8);
        var body = copy.substring(0, copy.lastIndexOf("\ncrc32 ") + 1);
        require(copy.startsWith(place() + "\n") && copy.equals(withChecksum(body)), file + " is not a whole copy of " + place());
        return copy;
    }

    /** The file may be a service's own. Its group, its transactions and its interceptors must play no part here. */
    Properties config() throws IOException {
        var config = new Properties();
        if (flags.containsKey("--command-config")) {
            try (var in = Files.newInputStream(Path.of(flag("--command-config")))) {
                config.load(in);
            }
        }
        config.keySet().removeIf(key -> key.toString().matches("group[.].*|enable.auto.commit|transactional.id|interceptor.classes"));
        config.put("bootstrap.servers", flag("--bootstrap-server"));
        return config;
    }

    String place() {
        return "offset " + offset + " of " + partition;
    }

    String flag(String name) {
        require(flags.containsKey(name), USAGE);
        return flags.get(name);
    }

    static String withChecksum(String body) {
        var checksum = new CRC32();
        checksum.update(body.getBytes(UTF_8));
        return body + "crc32 " + checksum.getValue() + "\n";
    }

    static String encode(byte[] bytes) {
        return bytes == null ? NULL : Base64.getEncoder().encodeToString(bytes);
    }

    static byte[] decode(String text) {
        return text.equals(NULL) ? null : Base64.getDecoder().decode(text);
    }

    static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new Refusal(otherwise);
        }
    }

    static class Refusal extends RuntimeException {
        Refusal(String reason) {
            super(reason);
        }
    }
}
