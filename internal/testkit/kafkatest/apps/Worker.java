/** Runs a standalone Connect worker until standard input closes. It is found by name, since old releases' jars lack it. */
public class Worker {
    public static void main(String[] args) throws Exception {
        var main = Class.forName("org.apache.kafka.connect.cli.ConnectStandalone").getMethod("main", String[].class);
        new Thread(() -> {
            try {
                main.invoke(null, (Object) args);
            } catch (ReflectiveOperationException e) {
                e.printStackTrace();
            }
        }).start();
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }
}
