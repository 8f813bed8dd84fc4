package example.shop;

import java.util.List;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

@SpringBootApplication
public class Shop {
    @Component
    @ConditionalOnProperty(name = "spring.kafka.listener.type", havingValue = "single")
    record OneByOne(Orders orders) {
        @KafkaListener(id = "${spring.kafka.consumer.group-id}", topics = "${shop.input}")
        void handle(String order) {
            orders.store(List.of(order));
        }
    }

    @Component
    @ConditionalOnProperty(name = "spring.kafka.listener.type", havingValue = "batch")
    record InBatches(Orders orders) {
        @KafkaListener(id = "${spring.kafka.consumer.group-id}", topics = "${shop.input}")
        void handle(List<String> batch) {
            orders.store(batch);
        }
    }
}
