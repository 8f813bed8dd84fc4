import io.vertx.core.Vertx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListener;
import reactor.core.publisher.Mono;
import reactor.kafka.receiver.KafkaReceiver;
import reactor.kafka.receiver.ReceiverOptions;

/** Spring for Apache Kafka, Reactor Kafka, Vert.x and Camel. */
public class Main {
    private static final Vertx VERTX = Vertx.vertx();
    /** The log gives each group's count of records, to show that a case ran as written. */
    private static final Map<String, Integer> HANDLED = new ConcurrentSkipListMap<>();
    /** In each group, the first instance that calls a dependency that is down never gets an answer. */
    private static final Map<String, Host.Instance> UNANSWERED = new ConcurrentHashMap<>();

    public static void main(String[] args) throws Exception {
        Executors.newSingleThreadScheduledExecutor()
                .scheduleAtFixedRate(() -> System.out.println(LocalTime.now() + " handled " + HANDLED), 15, 15, TimeUnit.SECONDS);
        Host.serve(instance -> {
            switch (instance.get("program")) {
                case "spring" -> spring(instance);
                case "reactor" -> reactor(instance);
                case "vertx" -> vertx(instance);
                default -> camel(instance);
            }
        });
    }

    private static Map<String, Object> settings(Host.Instance instance) {
        Map<String, Object> settings = new HashMap<>();
        instance.settings().forEach((key, value) -> settings.put((String) key, value));
        settings.put("key.deserializer", ByteArrayDeserializer.class);
        settings.put("value.deserializer", ByteArrayDeserializer.class);
        return settings;
    }

    private static void count(Host.Instance instance) { HANDLED.merge(instance.get("group.id"), 1, Integer::sum); }

    private static void handle(Host.Instance instance) {
        Host.sleep(instance.number("ms", 0));
        count(instance);
    }

    private static void spring(Host.Instance instance) {
        Deserializer<byte[]> strict = (topic, value) -> {
            if (!Host.isBad(value)) return value;
            Host.sleep(1000); // the container tries again at once, which would take a whole core
            throw new SerializationException("not JSON");
        };
        var properties = new ContainerProperties(instance.get("topic"));
        properties.setMessageListener((MessageListener<byte[], byte[]>) record -> handle(instance));
        var consumers = new DefaultKafkaConsumerFactory<>(settings(instance), new ByteArrayDeserializer(), strict);
        var container = new ConcurrentMessageListenerContainer<>(consumers, properties);
        container.setConcurrency(instance.number("concurrency", 1));
        container.start();
        instance.awaitStop();
        container.stop();
    }

    private static void reactor(Host.Instance instance) {
        var options = ReceiverOptions.<byte[], byte[]>create(settings(instance)).subscription(List.of(instance.get("topic")));
        var pipeline = KafkaReceiver.create(options).receive().concatMap(record -> call(instance).doOnSuccess(answer -> {
            record.receiverOffset().acknowledge();
            count(instance);
        })).subscribe();
        instance.awaitStop();
        pipeline.dispose();
    }

    private static Mono<Long> call(Host.Instance instance) {
        if (!Files.isDirectory(Path.of(instance.get("dir"))) && UNANSWERED.putIfAbsent(instance.get("group.id"), instance) == null) {
            return Mono.never();
        }
        return Mono.delay(Duration.ofMillis(instance.number("ms", 0)));
    }

    private static void vertx(Host.Instance instance) {
        var consumer = io.vertx.kafka.client.consumer.KafkaConsumer.create(VERTX, instance.settings(), byte[].class, byte[].class);
        consumer.handler(record -> {
            consumer.pause();
            VERTX.setTimer(instance.number("ms", 1), timer -> {
                count(instance);
                consumer.resume();
            });
        });
        consumer.subscribe(instance.get("topic"));
        instance.awaitStop();
        consumer.close().toCompletionStage().toCompletableFuture().join();
    }

    private static void camel(Host.Instance instance) throws Exception {
        String uri = "kafka:%s?brokers=%s&groupId=%s".formatted(instance.get("topic"), instance.get("bootstrap.servers"), instance.get("group.id"));
        try (var context = new DefaultCamelContext()) {
            RouteBuilder.addRoutes(context, routes -> routes.from(uri).process(exchange -> handle(instance)));
            context.start();
            instance.awaitStop();
        }
    }
}
