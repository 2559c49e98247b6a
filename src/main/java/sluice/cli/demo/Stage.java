package sluice.cli.demo;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;

/** How an incident is shown. */
public interface Stage {

    void narrate(String sentence);

    /** Shows the queue's figures for a while. */
    void watch(Duration length) throws InterruptedException;

    /** Shows them until no message waits for a consumer. */
    void watchRecovery() throws InterruptedException;

    /** Shows them until the doctor's incident has ended. */
    void watchIncidentEnd() throws InterruptedException;

    /** Shows them until the doctor has these findings, and then its screen. Returns the REST reply behind it. */
    JsonNode diagnose(String... codes) throws InterruptedException;

    /** On a terminal, returns once the user is ready for the cure. */
    void offer(String cure);

    /** Shows a command line and runs it. */
    void type(String command);
}
