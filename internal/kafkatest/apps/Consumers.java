import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Runs many consumers in one JVM. Each line of standard input is "start NAME FILE" or "stop NAME",
 * split by tabs. FILE is a consumer's properties; keys that begin with "app." say how it behaves.
 * What happens to a consumer is printed as "NAME EVENT".
 */
public class Consumers {
    public static void main(String[] args) throws IOException {
        Map<String, Thread> running = new HashMap<>();
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = commands.readLine()) != null; ) {
            String[] words = line.split("\t");
            if (words[0].equals("stop")) {
                running.remove(words[1]).interrupt();
                continue;
            }
            Properties config = new Properties();
            try (InputStream file = new FileInputStream(words[2])) {
                config.load(file);
            }
            running.put(words[1], new Thread(new App(words[1], config)));
            running.get(words[1]).start();
        }
        Runtime.getRuntime().halt(0);
    }

    record App(String name, Properties config) implements Runnable {
        @Override
        public void run() {
            try {
                consume();
            } catch (InterruptedException | InterruptException stopped) {
                // It was told to stop.
            } catch (RuntimeException e) {
                e.printStackTrace();
                report("failed");
            }
            report("stopped");
        }

        void consume() throws InterruptedException {
            KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            try {
                consumer.subscribe(List.of(config.getProperty("app.topics").split(",")));
                while (true) {
                    ConsumerRecords<byte[], byte[]> batch = consumer.poll(Duration.ofMillis(500));
                    Thread.sleep(Math.round(batch.count() * Double.parseDouble(config.getProperty("app.ms.per.record", "0"))));
                    if (!batch.isEmpty() && config.getProperty("enable.auto.commit", "true").equals("false")) {
                        commit(consumer, offsetsAfter(batch));
                    }
                }
            } finally {
                Thread.interrupted(); // or close() would give up before it has left the group
                consumer.close();
            }
        }

        Map<TopicPartition, OffsetAndMetadata> offsetsAfter(ConsumerRecords<byte[], byte[]> batch) {
            Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
            batch.forEach(r -> offsets.put(new TopicPartition(r.topic(), r.partition()), new OffsetAndMetadata(r.offset() + 1)));
            return offsets;
        }

        /** Under KIP-848, an evicted member's commitSync() with no offsets commits nothing and throws nothing. */
        void commit(KafkaConsumer<byte[], byte[]> consumer, Map<TopicPartition, OffsetAndMetadata> offsets) {
            try {
                consumer.commitSync(offsets);
            } catch (CommitFailedException e) {
                report("CommitFailedException");
            } catch (InterruptException e) {
                throw e;
            } catch (KafkaException e) {
                report(e.getClass().getSimpleName());
            }
        }

        void report(String event) {
            System.out.println(name + "\t" + event);
        }
    }
}
