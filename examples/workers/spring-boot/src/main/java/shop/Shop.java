package shop;

import java.time.Duration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import sluice.spring.SluiceListener;
import sluice.spring.SluiceTemplate;
import sluice.worker.SluiceMessage;

/** Ships each order of the queue {@code orders}, and publishes a text message about it to {@code sms/shipped}. */
@SpringBootApplication
public class Shop {
    record Order(int id, String phone) {}

    record Sms(String phone, String text) {}

    private final SluiceTemplate sluice;

    Shop(SluiceTemplate sluice) {
        this.sluice = sluice;
    }

    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    @SluiceListener(queue = "orders", concurrency = 4)
    void ship(Order order, SluiceMessage message) throws InterruptedException {
        Thread.sleep(50); // your work goes here
        sluice.message("sms/shipped", new Sms(order.phone(), "Order " + order.id() + " is on its way"))
                .key(order.phone())
                .delay(Duration.ofSeconds(1))
                .idempotencyKey(message.id()) // an order that comes again after a crash sends no second text
                .publish();
    }
}
