package example.shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Runs until standard input closes. */
@SpringBootApplication
public class Shop {
    public static void main(String[] args) throws Exception {
        new Thread(() -> SpringApplication.run(Shop.class, args)).start();
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    @Bean
    @ConditionalOnProperty("shop.retry-forever")
    DefaultErrorHandler retryForever() {
        return new DefaultErrorHandler(new FixedBackOff(500, FixedBackOff.UNLIMITED_ATTEMPTS));
    }
}
