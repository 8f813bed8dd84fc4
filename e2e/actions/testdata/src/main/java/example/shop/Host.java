package example.shop;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import javax.management.ObjectName;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Runs a Shop for each config file, until standard input closes. Each has its own consumers, pool and metrics.
 * They share a JVM because a dozen would not fit on two cores.
 */
public class Host {
    private static final Map<String, ConfigurableApplicationContext> running = new ConcurrentHashMap<>();

    public static void main(String[] args) throws IOException {
        var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0])), 0);
        server.setExecutor(Executors.newCachedThreadPool());
        server.createContext("/", Host::answer);
        server.start();
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    private static void answer(HttpExchange exchange) throws IOException {
        String config = exchange.getRequestURI().getQuery();
        int status = 200;
        String text;
        try {
            text = switch (exchange.getRequestURI().getPath()) {
                case "/deploy" -> deploy(config);
                case "/metrics" -> running.get(config).getBean(PrometheusMeterRegistry.class).scrape();
                default -> threads();
            };
        } catch (Exception e) {
            status = 500;
            text = e.toString();
        }
        try (exchange) {
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(text.getBytes(StandardCharsets.UTF_8));
        }
    }

    /** The new instance starts before the old one stops, as in a rolling update. */
    private static String deploy(String config) {
        ConfigurableApplicationContext old;
        synchronized (Host.class) { // Spring Boot's start is not safe for threads
            old = running.put(config, SpringApplication.run(Shop.class, "--spring.config.location=file:" + config));
        }
        if (old != null) {
            old.close();
        }
        return "deployed";
    }

    /** This is what jcmd PID Thread.print -l runs. */
    private static String threads() throws Exception {
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
            "threadPrint", new Object[] {new String[] {"-l"}}, new String[] {String[].class.getName()});
    }
}
