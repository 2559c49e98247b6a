package sluice.http.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.security.auth.module.UnixSystem;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.Rectangle;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium, used as a person would use it. Each step waits until the page lets it be done. */
final class Browser implements AutoCloseable {
    private final ChromeDriver driver;

    /** Given both programs, Selenium never runs its manager, which downloads browsers and reports usage. */
    Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-software-rasterizer",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-sync")
                .addArguments(
                        "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage")
                .addArguments(
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--no-proxy-server",
                        "--accept-lang=en-US");
        options.setAcceptInsecureCerts(true); // the tests make their own
        if (new UnixSystem().getUid() == 0) {
            options.addArguments("--no-sandbox"); // Chromium does not start as root otherwise
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
    }

    private static File onPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(program + " is not on PATH. ./test installs it."));
    }

    static void eventually(ThrowingRunnable step) {
        await().atMost(Duration.ofSeconds(45))
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(step);
    }

    void open(String url) {
        driver.get(url);
    }

    /** Forgets the language and theme too, since a later server may be given the same port. */
    void leave() {
        driver.executeScript("if (location.host) localStorage.clear()");
        driver.get("about:blank");
        setZone("");
    }

    void reload() {
        driver.navigate().refresh();
    }

    String url() {
        return driver.getCurrentUrl();
    }

    void resize(int width, int height) {
        driver.manage().window().setSize(new Dimension(width, height));
    }

    /** Presses the button or link with this label, in the topmost dialog if one is open. */
    void press(String label) {
        eventually(() -> {
            String within = driver.findElements(By.tagName("dialog")).isEmpty() ? "" : "(//dialog)[last()]";
            String control = "//*[self::a or self::button][not(@disabled)][normalize-space(text())='" + label + "']";
            driver.findElement(By.xpath(within + control)).click();
        });
    }

    /** Clicks twice on one spot, the second time once the page has answered the first. */
    void doubleClickSlowly(String selector, Runnable between) {
        eventually(() -> find(selector));
        Rectangle box = find(selector).getRect();
        for (int clicks = 1; clicks <= 2; clicks++) {
            for (String type : List.of("mousePressed", "mouseReleased")) {
                driver.executeCdpCommand(
                        "Input.dispatchMouseEvent",
                        Map.of(
                                "type",
                                type,
                                "button",
                                "left",
                                "clickCount",
                                clicks,
                                "x",
                                box.x + box.width / 2,
                                "y",
                                box.y + box.height / 2));
            }
            between.run();
        }
    }

    /** Empty for the system's. */
    void setZone(String zone) {
        driver.executeCdpCommand("Emulation.setTimezoneOverride", Map.of("timezoneId", zone));
    }

    void click(String selector) {
        eventually(() -> find(selector).click());
    }

    void type(String field, String text) {
        eventually(() -> find("[name='" + field + "']").sendKeys(Keys.chord(Keys.CONTROL, "a"), Keys.DELETE, text));
    }

    void choose(String field, String value) {
        click("[name='" + field + "'] option[value='" + value + "']");
    }

    /** Sends keys to whatever has the focus. */
    void keys(CharSequence... keys) {
        driver.switchTo().activeElement().sendKeys(keys);
    }

    String focused() {
        return driver.switchTo().activeElement().getText();
    }

    void sees(String selector, String... texts) {
        eventually(() -> assertThat(String.join("\n", texts(selector))).contains(texts));
    }

    void seesNo(String selector) {
        eventually(() -> assertThat(texts(selector)).isEmpty());
    }

    @SuppressWarnings("unchecked")
    List<String> texts(String selector) {
        return (List<String>) driver.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)", selector);
    }

    Object evaluate(String expression) {
        return driver.executeScript("return " + expression);
    }

    /** Those since the last call: exceptions, failed requests and violations of the page's policy. */
    List<String> consoleErrors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .filter(entry -> entry.getLevel().equals(Level.SEVERE))
                .map(LogEntry::getMessage)
                .toList();
    }

    private WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
