import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.errors.InterruptException;

/**
 * Runs many consumers in one JVM. Each line of standard input is "start NAME FILE", "stop NAME" or
 * "finish NAME", split by tabs. A Member that is told to finish does its batch first.
 * FILE is a consumer's properties. What happens to it is printed as "NAME EVENT".
 */
public class Consumers {
    private static final Map<String, Thread> RUNNING = new ConcurrentHashMap<>();

    public static void main(String[] args) throws IOException {
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = commands.readLine()) != null; ) {
            String[] words = line.split("\t");
            if (words[0].equals("stop")) {
                RUNNING.remove(words[1]).interrupt();
                continue;
            }
            if (words[0].equals("finish")) {
                RUNNING.remove(words[1]);
                continue;
            }
            Properties config = new Properties();
            try (InputStream file = new FileInputStream(words[2])) {
                config.load(file);
            }
            RUNNING.put(words[1], new Thread(() -> run(words[1], config)));
            RUNNING.get(words[1]).start();
        }
        Runtime.getRuntime().halt(0);
    }

    static void run(String name, Properties config) {
        try {
            if (config.containsKey("member.topics")) {
                new Member(name, config).run();
            } else {
                new App(name, config).run();
            }
        } catch (InterruptedException | InterruptException stopped) {
            // It was told to stop.
        } catch (RuntimeException e) {
            e.printStackTrace();
            report(name, "failed");
        }
        report(name, "stopped");
    }

    /** An interrupt alone is lost if it comes while a consumer closes. */
    static boolean shouldRun(String name) {
        return RUNNING.containsKey(name);
    }

    static void report(String name, String event) {
        System.out.println(name + "\t" + event);
    }
}
