import java.nio.file.Path;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;

/** Flink jobs that read with KafkaSource, in one mini cluster. */
public class Main {
    private static final String LOOPBACK = "127.0.0.1";

    public static void main(String[] args) throws Exception {
        Configuration config = new Configuration();
        for (String key : new String[] {"rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host"}) {
            config.setString(key, LOOPBACK);
        }
        config.setString("rest.bind-port", "0");
        MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(config).setCommonBindAddress(LOOPBACK).setNumSlotsPerTaskManager(12).build());
        cluster.start();
        Host.serve(instance -> {
            var job = cluster.submitJob(job(instance).getStreamGraph().getJobGraph()).get().getJobID();
            instance.awaitStop();
            cluster.cancelJob(job).get();
        });
    }

    private static StreamExecutionEnvironment job(Host.Instance instance) {
        Configuration config = new Configuration();
        config.setString("execution.checkpointing.interval", "10 s");
        config.setString("execution.checkpointing.dir", Path.of(instance.get("dir")).toUri().toString());
        config.setString("execution.checkpointing.tolerable-failed-checkpoints", "" + instance.number("tolerated", 0));
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(config).setParallelism(instance.number("parallelism", 1));
        KafkaSource<String> source = KafkaSource.<String>builder().setProperties(instance.settings()).setTopics(instance.get("topic"))
                .setStartingOffsets(OffsetsInitializer.committedOffsets(OffsetResetStrategy.EARLIEST))
                .setValueOnlyDeserializer(new SimpleStringSchema()).build();
        int ms = instance.number("ms", 0);
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "records").rebalance().map(value -> {
            Thread.sleep(ms);
            return value;
        }).sinkTo(new DiscardingSink<>());
        return env;
    }
}
