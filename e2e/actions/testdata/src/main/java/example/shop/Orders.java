package example.shop;

import java.util.List;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.stereotype.Component;

/** Writes orders to the database, and then to the next stage's topic if there is one. */
@Component
record Orders(JdbcTemplate database, KafkaTemplate<String, String> kafka,
              @Value("${shop.statement}") String statement, @Value("${shop.output:}") String output) {
    void store(List<String> orders) {
        database.update(statement, orders.size());
        if (!output.isEmpty()) {
            orders.forEach(order -> kafka.send(output, String.valueOf(System.nanoTime()), order));
        }
    }
}
