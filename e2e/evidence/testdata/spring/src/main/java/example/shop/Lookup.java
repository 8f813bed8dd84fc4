package example.shop;

import java.time.Duration;
import java.util.List;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Makes a new consumer for each request. */
@RestController
class Lookup {
    private final ConsumerFactory<?, ?> consumers;

    Lookup(ConsumerFactory<?, ?> consumers) {
        this.consumers = consumers;
    }

    @GetMapping("/latest")
    int latest() {
        try (var consumer = consumers.createConsumer("lookup", null)) {
            consumer.subscribe(List.of("steady"));
            int count = consumer.poll(Duration.ofSeconds(30)).count();
            consumer.commitSync();
            return count;
        }
    }
}
