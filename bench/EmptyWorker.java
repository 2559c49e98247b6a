import java.util.concurrent.CountDownLatch;
import sluice.worker.SluiceWorker;

/** Takes so many messages with a handler that only counts, and prints the seconds from its start to its clean stop. */
public final class EmptyWorker {
    private EmptyWorker() {}

    public static void main(String[] args) throws InterruptedException {
        CountDownLatch left = new CountDownLatch(Integer.parseInt(args[1]));
        long beganNs = System.nanoTime();
        SluiceWorker worker = SluiceWorker.on("bench").server(args[0]).start(message -> left.countDown());
        left.await();
        worker.close();
        System.out.println((System.nanoTime() - beganNs) / 1e9);
    }
}
