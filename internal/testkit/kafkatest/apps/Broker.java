/** Runs a broker until standard input closes, so that it cannot outlive a test that was killed. */
public class Broker {
    public static void main(String[] args) throws Exception {
        new Thread(() -> kafka.Kafka.main(args)).start();
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }
}
