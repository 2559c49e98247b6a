package sluice.log;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.slf4j.helpers.MessageFormatter;
import sluice.setting.Fields;
import sluice.setting.Json;

/** How an entry of the log is written: {@code log.format}. */
public enum LogFormat {
    TEXT,
    JSON;

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);

    /** Sluice's own entries begin with the name of an event. */
    private static final Pattern EVENT = Pattern.compile("[a-z][a-z0-9_]*(?=[ ,:]|$)");

    /** Fields are read from the pattern, which is code, so that no client's text can add one. */
    private static final Pattern PLACEHOLDER = Pattern.compile("(?:\\b([a-z_]+)=)?\\{}");

    public static LogFormat parse(Fields log) {
        LogFormat format = log.choice("format", TEXT);
        log.finish();
        return format;
    }

    /** One entry, without the line end. Only as text can it have several lines, for a stack trace. */
    public String entry(
            Level level, String logger, String pattern, @Nullable Object[] arguments, @Nullable Throwable thrown) {
        String time = TIME.format(OffsetDateTime.now(ZoneId.systemDefault()));
        String message = MessageFormatter.basicArrayFormat(pattern, arguments);
        if (this == TEXT) {
            return time + " " + level + " " + message
                    + (thrown == null ? "" : System.lineSeparator() + stackTrace(thrown));
        }
        ObjectNode entry =
                Json.object().put("time", time).put("level", level.name()).put("logger", logger);
        Matcher event = EVENT.matcher(message);
        if (logger.startsWith("sluice.") && event.lookingAt()) {
            entry.put("event", event.group());
        }
        entry.put("message", message);
        if (thrown != null) {
            entry.put("exception", stackTrace(thrown));
        }
        Matcher placeholder = PLACEHOLDER.matcher(pattern);
        for (int i = 0; i < arguments.length && placeholder.find(); i++) {
            if (placeholder.group(1) != null) {
                entry.withObjectProperty("fields").put(placeholder.group(1), String.valueOf(arguments[i]));
            }
        }
        return entry.toString();
    }

    private static String stackTrace(Throwable thrown) {
        StringWriter text = new StringWriter();
        thrown.printStackTrace(new PrintWriter(text));
        return text.toString().stripTrailing();
    }
}
