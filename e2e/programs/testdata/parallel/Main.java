import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import io.confluent.parallelconsumer.PCRetriableException;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Confluent's Parallel Consumer, which finishes records out of order and retries one that fails for ever. */
public class Main {
    public static void main(String[] args) throws Exception {
        Host.serve(instance -> {
            Properties settings = instance.settings();
            settings.put("enable.auto.commit", "false"); // it refuses to start otherwise
            var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer());
            var options = ParallelConsumerOptions.<String, byte[]>builder().consumer(consumer).build();
            try (var processor = ParallelStreamProcessor.createEosStreamProcessor(options)) {
                processor.subscribe(List.of(instance.get("topic")));
                processor.poll(context -> {
                    if (Host.isBad(context.value()) && instance.get("skip") == null) throw new PCRetriableException("not JSON");
                    Host.sleep(instance.number("ms", 0));
                });
                instance.awaitStop();
            }
        });
    }
}
