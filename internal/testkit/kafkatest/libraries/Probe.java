import java.io.Reader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.tools.ToolProvider;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.springframework.boot.context.config.ConfigDataEnvironmentPostProcessor;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.yaml.snakeyaml.Yaml;

/** Constructs a consumer from each file, and prints its settings as "FILE KEY VALUE", split by tabs. */
public class Probe {
    public static void main(String[] files) {
        for (String file : files) {
            try {
                Map<String, Object> config = read(Path.of(file));
                config.put("bootstrap.servers", System.getenv("BOOTSTRAP"));
                config.put("key.deserializer", ByteArrayDeserializer.class);
                config.put("value.deserializer", ByteArrayDeserializer.class);
                new KafkaConsumer<>(config);
                new ConsumerConfig(config).values().forEach((key, value) -> System.out.println(file + "\t" + key + "\t" + value));
            } catch (Exception e) {
                System.out.println(file + "\terror\t" + e + " " + e.getCause());
            }
        }
        Runtime.getRuntime().halt(0);
    }

    static Map<String, Object> read(Path file) throws Exception {
        String name = file.getFileName().toString();
        if (name.startsWith("application")) {
            return bind(Map.of("SPRING_CONFIG_LOCATION", "file:" + file));
        }
        if (name.endsWith(".yaml")) {
            Map<String, Object> variables = new HashMap<>();
            Map<String, Map<String, List<Map<String, List<Map<String, String>>>>>> pod = new Yaml().load(Files.readString(file));
            pod.get("spec").get("containers").get(0).get("env").forEach(v -> variables.put(v.get("name"), v.get("value")));
            return bind(variables);
        }
        Map<String, Object> config = new HashMap<>();
        (name.endsWith(".java") ? compiled(file) : loaded(file)).forEach((key, value) -> config.put((String) key, value));
        return name.endsWith(".env") ? bind(config) : config;
    }

    static Properties loaded(Path file) throws Exception {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(file)) {
            properties.load(reader);
        }
        return properties;
    }

    /** The source is that of a class Service, with a static method config. */
    static Properties compiled(Path file) throws Exception {
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", file.toString()) != 0) {
            throw new IllegalArgumentException("it does not compile");
        }
        ClassLoader loader = new URLClassLoader(new URL[] {file.getParent().toUri().toURL()});
        return (Properties) loader.loadClass("Service").getMethod("config").invoke(null);
    }

    /** Loads and binds as a Spring Boot application does that starts with these variables. */
    static Map<String, Object> bind(Map<String, Object> variables) {
        StandardEnvironment environment = new StandardEnvironment();
        String source = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
        environment.getPropertySources().replace(source, new SystemEnvironmentPropertySource(source, variables));
        ConfigDataEnvironmentPostProcessor.applyTo(environment);
        return Binder.get(environment).bindOrCreate("spring.kafka", KafkaProperties.class).buildConsumerProperties();
    }
}
