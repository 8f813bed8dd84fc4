package example.shop;

import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the topic that is named like its group, and starts again after an error, until standard input closes. */
public class Orders {
    static final Logger log = LoggerFactory.getLogger(Orders.class);
    static String group, fault, sink;

    public static void main(String[] args) throws Exception {
        group = args[2];
        fault = args[3];
        sink = args[6];
        var config = new Properties();
        config.put("bootstrap.servers", args[1]);
        if (!args[4].isEmpty()) {
            config.put("security.protocol", "SASL_PLAINTEXT");
            config.put("sasl.mechanism", "PLAIN");
            config.put("sasl.jaas.config", "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"%s\" password=\"%s\";"
                .formatted(args[4], args[5]));
        }
        if (fault.equals("tls")) {
            config.put("security.protocol", "SSL");
        }
        if (fault.equals("session")) {
            config.put("session.timeout.ms", "2000");
            config.put("heartbeat.interval.ms", "500");
        }
        new Thread(args[0].equals("streams") ? () -> stream(config) : () -> consume(config), "consumer").start();
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    static void stream(Properties config) {
        config.put("application.id", group);
        config.put("state.dir", "state");
        config.put("group.protocol", "streams");
        var builder = new StreamsBuilder();
        builder.stream(group, Consumed.with(Serdes.String(), Serdes.String())).foreach((key, value) -> handle(value));
        new KafkaStreams(builder.build(), config).start();
    }

    static void consume(Properties config) {
        config.put("group.id", group);
        config.put("enable.auto.commit", "false");
        for (;; pause(10)) {
            try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
                consumer.subscribe(List.of(group));
                while (true) {
                    consumer.poll(Duration.ofSeconds(1)).forEach(record -> handle(record.value()));
                    consumer.commitSync();
                }
            } catch (RuntimeException e) {
                log.error("The consumer failed", e);
            }
        }
    }

    static void handle(String value) {
        for (; fault.equals("sink"); pause(2)) {
            try (var socket = new Socket(sink.split(":")[0], Integer.parseInt(sink.split(":")[1]))) {
                return;
            } catch (IOException e) {
                log.warn("Cannot store {}, retrying", value, e);
            }
        }
        if (fault.equals("bug")) {
            throw new IllegalStateException("cannot price " + value);
        }
        if (fault.equals("memory")) {
            log.info("Decoded {} bytes", new long[1 << 28].length);
        }
    }

    static void pause(int seconds) {
        LockSupport.parkNanos(seconds * 1_000_000_000L);
    }
}
