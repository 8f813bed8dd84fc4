import java.io.StringReader;
import java.util.Properties;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;

/** Takes its properties as one argument, and reads the topic that is named like it until standard input closes. */
public class Prices {
    public static void main(String[] args) throws Exception {
        System.setProperty("org.slf4j.simpleLogger.showDateTime", "true");
        System.setProperty("org.slf4j.simpleLogger.dateTimeFormat", "yyyy-MM-dd HH:mm:ss,SSS");
        var config = new Properties();
        config.load(new StringReader(args[0]));
        var topic = config.getProperty("application.id");
        Serde<String> json = Serdes.serdeFrom(new StringSerializer(), (from, value) -> {
            if (value[0] != '{') {
                throw new SerializationException("no JSON: " + new String(value));
            }
            return new String(value);
        });
        var builder = new StreamsBuilder();
        var prices = builder.stream(topic, Consumed.with(Serdes.String(), json));
        prices.to(topic + "-out");
        prices.process(() -> new ContextualProcessor<String, String, Void, Void>() {
            public void process(Record<String, String> record) {
                if (record.value().contains("unpriced")) {
                    throw new IllegalStateException("cannot price " + record.value());
                }
                System.out.println("handled " + topic + "@" + context().recordMetadata().get().offset());
            }
        });
        new KafkaStreams(builder.build(), config).start();
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }
}
