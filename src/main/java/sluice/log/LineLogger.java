package sluice.log;

import java.io.PrintStream;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;

/** Writes each entry as one line. The format and the destination belong to the process, and may change while it runs. */
public final class LineLogger extends LegacyAbstractLogger {
    private static final long serialVersionUID = 1L;

    /** These log their whole configuration, each refused row and each reconnect. A sink logs its own failures, throttled. */
    private static final List<String> SILENCED =
            List.of("org.apache.kafka", "com.zaxxer.hikari", "org.mariadb.jdbc", "redis.clients");

    private static volatile LogFormat format = LogFormat.TEXT;
    private static volatile @Nullable PrintStream destination;

    private final int threshold;

    LineLogger(String name) {
        this.name = name;
        String wanted =
                SILENCED.stream().anyMatch(name::startsWith) ? "off" : System.getProperty("sluice.log.level", "info");
        threshold = Stream.of(Level.values())
                .filter(level -> level.name().equalsIgnoreCase(wanted))
                .mapToInt(Level::toInt)
                .findFirst()
                .orElse(Integer.MAX_VALUE);
    }

    public static LogFormat format() {
        return format;
    }

    public static void use(LogFormat chosen) {
        format = chosen;
    }

    /** In place of standard error. */
    public static void writeTo(PrintStream out) {
        destination = out;
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level,
            @Nullable Marker marker,
            @Nullable String pattern,
            @Nullable Object @Nullable [] arguments,
            @Nullable Throwable thrown) {
        Objects.requireNonNullElse(destination, System.err)
                .println(format.entry(
                        level, name, String.valueOf(pattern), arguments == null ? new Object[0] : arguments, thrown));
    }

    @Override
    protected @Nullable String getFullyQualifiedCallerName() {
        return null;
    }

    @Override
    public boolean isTraceEnabled() {
        return Level.TRACE.toInt() >= threshold;
    }

    @Override
    public boolean isDebugEnabled() {
        return Level.DEBUG.toInt() >= threshold;
    }

    @Override
    public boolean isInfoEnabled() {
        return Level.INFO.toInt() >= threshold;
    }

    @Override
    public boolean isWarnEnabled() {
        return Level.WARN.toInt() >= threshold;
    }

    @Override
    public boolean isErrorEnabled() {
        return Level.ERROR.toInt() >= threshold;
    }
}
