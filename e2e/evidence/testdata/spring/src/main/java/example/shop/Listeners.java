package example.shop;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

/** Each listener reads the topic that is named like its group. */
@Component
class Listeners {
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

    @KafkaListener(topics = "retried", groupId = "retried")
    @KafkaListener(topics = "skipped", groupId = "skipped")
    void price(ConsumerRecord<String, String> order) {
        if (order.value().contains("poison")) {
            throw new IllegalStateException("cannot price " + order.value()); // throws
        }
        System.out.println("handled " + order.topic() + "@" + order.offset());
    }
}
