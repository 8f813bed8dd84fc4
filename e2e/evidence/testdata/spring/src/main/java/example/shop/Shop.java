package example.shop;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.config.ContainerPostProcessor;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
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

    /** After a recovery that fails, Spring goes back to the start of the batch. */
    @Bean
    ContainerPostProcessor<Object, Object, AbstractMessageListenerContainer<Object, Object>> failingRecovery(
        @Value("${shop.retry-forever:false}") boolean fails) {
        return container -> {
            if (fails) {
                container.setCommonErrorHandler(new DefaultErrorHandler((record, cause) -> {
                    throw new IllegalStateException("no dead-letter topic");
                }, new FixedBackOff(500, 1)));
            }
        };
    }
}
