package sluice.message;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.message.MessageProperties.UserProperty;

/**
 * A W3C trace context. It travels in two user properties, and becomes headers or variables where a protocol has no such
 * properties. Only a well-formed one does, so a publisher cannot put any other text there.
 *
 * @param state null if there is none, or it is not well formed
 */
public record TraceContext(String parent, @Nullable String state) {
    public static final String PARENT = "traceparent";
    public static final String STATE = "tracestate";

    /** Version, trace id, parent id and flags. No id is all zeros, and only a version after 00 may add fields. */
    private static final Pattern PARENT_FORM = Pattern.compile(
            "(?!ff|00.{53}.)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(-[!-~]{0,200})?");

    private static final Pattern STATE_FORM = Pattern.compile("[\\t -~]{1,4096}");

    /** Null unless the parent is well formed. */
    public static @Nullable TraceContext of(@Nullable String parent, @Nullable String state) {
        if (parent == null || !PARENT_FORM.matcher(parent.strip()).matches()) {
            return null;
        }
        return new TraceContext(
                parent.strip(),
                state != null && STATE_FORM.matcher(state.strip()).matches() ? state.strip() : null);
    }

    /** From a request's headers, among which {@code tracestate} may come in several parts. */
    public static @Nullable TraceContext ofHeaders(Function<String, List<String>> headers) {
        List<String> parents = headers.apply(PARENT);
        return parents.size() == 1 ? of(parents.get(0), String.join(",", headers.apply(STATE))) : null;
    }

    /** From properties, whose names may have any letter case, as those of headers may. */
    public static @Nullable TraceContext in(Collection<Map.Entry<String, String>> properties) {
        String parent = null;
        String state = null;
        for (Map.Entry<String, String> property : properties) {
            parent = property.getKey().equalsIgnoreCase(PARENT) ? property.getValue() : parent;
            state = property.getKey().equalsIgnoreCase(STATE) ? property.getValue() : state;
        }
        return of(parent, state);
    }

    public static @Nullable TraceContext in(Message message) {
        return in(message.properties().userProperties().stream()
                .map(property -> Map.entry(property.name(), property.value()))
                .toList());
    }

    /** By the names of the headers. */
    public Map<String, String> fields() {
        return state == null ? Map.of(PARENT, parent) : Map.of(PARENT, parent, STATE, state);
    }

    /** The message with this context, unless it names a trace of its own or would no longer be within the limits. */
    public Message addTo(Message message, int maxBytes) {
        List<UserProperty> properties = new ArrayList<>(message.properties().userProperties());
        if (properties.stream().anyMatch(property -> property.name().equalsIgnoreCase(PARENT))) {
            return message;
        }
        properties.add(new UserProperty(PARENT, parent));
        if (state != null) {
            properties.add(new UserProperty(STATE, state));
        }
        Message traced = message.withProperties(message.properties().withUserProperties(properties));
        return MessageLimits.problem(traced, maxBytes) == null ? traced : message;
    }
}
