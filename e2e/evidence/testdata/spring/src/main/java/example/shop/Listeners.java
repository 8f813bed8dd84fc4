package example.shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.stereotype.Component;

/** Each listener reads the topic that is named like its group. */
@Component
class Listeners {
    @Value("${shop.retry-forever:false}")
    boolean retryForever;

    @KafkaListener(topics = "hung", groupId = "hung")
    void hung(String order) throws IOException {
        if (order.contains("poison")) {
            fetchRate();
        }
    }

    private int fetchRate() throws IOException {
        var loopback = InetAddress.getLoopbackAddress();
        try (var silent = new ServerSocket(0, 1, loopback); var socket = new Socket(loopback, silent.getLocalPort())) {
            return socket.getInputStream().read(); // hangs
        }
    }

    @KafkaListener(topics = "steady", groupId = "steady")
    void steady(String order) throws InterruptedException {
        Thread.sleep(20);
    }

    @KafkaListener(topics = "chatty", groupId = "chatty", ackMode = "RECORD")
    void chatty(String order) {}

    @KafkaListener(topics = "retried", groupId = "retried",
        properties = "value.deserializer=org.apache.kafka.common.serialization.ByteBufferDeserializer")
    void decode(ConsumerRecord<String, ByteBuffer> order) {
        price(order, UTF_8.decode(order.value().duplicate()).toString());
    }

    @KafkaListener(topics = "skipped", groupId = "skipped")
    void price(ConsumerRecord<String, String> order) {
        price(order, order.value());
    }

    @KafkaListener(topics = "batched", groupId = "batched", batch = "true", containerPostProcessor = "failingRecovery")
    void priceAll(List<ConsumerRecord<String, String>> orders) {
        for (var order : orders) {
            try {
                price(order);
            } catch (IllegalStateException e) {
                throw retryForever ? e : new BatchListenerFailedException("cannot price", e, order);
            }
        }
    }

    private void price(ConsumerRecord<?, ?> order, String text) {
        if (text.contains("poison")) {
            throw new IllegalStateException("cannot price " + text); // throws
        }
        System.out.println("handled " + order.topic() + "@" + order.offset());
    }
}
