package sluice.cli.connect;

import picocli.CommandLine.Option;
import sluice.cli.terminal.Positive;

/** The option that says how many rows of a list to show. */
public final class RowLimit {
    @Option(
            names = {"-n", "--limit"},
            paramLabel = "N",
            defaultValue = "50",
            converter = Positive.class,
            description = "Show at most this many (default: 50).")
    private long rows;

    public long rows() {
        return rows;
    }
}
