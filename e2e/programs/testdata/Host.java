import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;

/** Runs instances of a program, by the lines "start ID KEY=VALUE..." and "stop ID", until standard input closes. */
public class Host {
    /** An orchestrator waits so long before it starts a crashed instance again. */
    private static final long RESTART_MS = 10_000;

    /** A program returns, or throws, once it has closed. */
    interface Program {
        void run(Instance instance) throws Exception;
    }

    static class Instance {
        final Map<String, String> args = new HashMap<>();
        volatile boolean running = true;
        Thread thread;

        String get(String key) { return args.get(key); }
        int number(String key, int otherwise) { return args.containsKey(key) ? Integer.parseInt(args.get(key)) : otherwise; }

        /** The arguments with a dot in their name are Kafka's own settings. */
        Properties settings() {
            Properties settings = new Properties();
            args.forEach((key, value) -> { if (key.contains(".")) settings.put(key, value); });
            return settings;
        }

        void awaitStop() {
            while (running) sleep(200);
        }
    }

    static boolean isBad(byte[] value) { return value[0] != '{'; }

    static void sleep(long ms) {
        try {
            Thread.sleep(ms);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static void serve(Program program) throws Exception {
        Map<String, Instance> instances = new HashMap<>();
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = lines.readLine()) != null; ) {
            String[] words = line.split(" ");
            if (words[0].equals("stop")) {
                Instance stopped = instances.remove(words[1]);
                stopped.running = false;
                stopped.thread.join();
                continue;
            }
            Instance instance = new Instance();
            for (int i = 2; i < words.length; i++) {
                String[] pair = words[i].split("=", 2);
                instance.args.put(pair[0], pair[1]);
            }
            instance.thread = new Thread(() -> supervise(program, instance));
            instance.thread.start();
            instances.put(words[1], instance);
        }
        Runtime.getRuntime().halt(0);
    }

    private static void supervise(Program program, Instance instance) {
        while (instance.running) {
            try {
                program.run(instance);
            } catch (Exception e) {
                e.printStackTrace();
            }
            for (long waited = 0; instance.running && waited < RESTART_MS; waited += 200) sleep(200);
        }
    }
}
