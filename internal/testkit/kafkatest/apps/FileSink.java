import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Appends the topic and offset of each record to a file. */
public class FileSink extends SinkConnector {
    private Map<String, String> settings;

    public String version() { return "1"; }
    public ConfigDef config() { return new ConfigDef(); }
    public Class<Writer> taskClass() { return Writer.class; }
    public List<Map<String, String>> taskConfigs(int tasks) { return Collections.nCopies(tasks, settings); }
    public void start(Map<String, String> settings) { this.settings = settings; }
    public void stop() {}

    public static class Writer extends SinkTask {
        private Path file;

        public String version() { return "1"; }
        public void start(Map<String, String> settings) { file = Path.of(settings.get("file")); }
        public void stop() {}

        public void put(Collection<SinkRecord> records) {
            var lines = records.stream().map(r -> "handled " + r.topic() + "@" + r.kafkaOffset()).toList();
            try {
                Files.write(file, lines, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
