package sluice.cli.demo;

import java.util.List;

/** A story about one queue: it is healthy, something goes wrong, the doctor says what, and it is cured. */
public interface Story {

    List<Story> ALL = List.of(new SlowGateway(false), new Surge(), new Outage(), new Fleet());

    /** The slow gateway, with nobody at the keyboard. */
    Story WITH_AUTOPILOT = new SlowGateway(true);

    String name();

    /** The queue whose group {@code default} is watched. */
    String queue();

    /** The lag that fills the bar. */
    long largeLag();

    /** The server's queues, as HOCON. */
    String config();

    void play(DemoClients cast, Stage stage) throws InterruptedException;

    /** Commands that are worth trying afterwards. */
    List<String> encores();
}
