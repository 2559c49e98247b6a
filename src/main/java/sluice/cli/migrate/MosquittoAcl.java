package sluice.cli.migrate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.setting.Json;

/** Converts Mosquitto's ACL file. There, a topic that no line grants is denied, and a {@code deny} beats a grant wherever it stands. */
final class MosquittoAcl {
    private static final Pattern LINE =
            Pattern.compile("(user|topic|pattern)\\s+(?:(read|write|readwrite|deny)\\s+)?(.+)");
    private static final Map<String, String> ACTIONS = Map.of("read", "subscribe", "write", "publish");

    private MosquittoAcl() {}

    static void convert(Path file, boolean anonymousAllowed, Conversion out) {
        List<Conversion.Rule> grants = new ArrayList<>();
        List<String> lines = Conversion.lines(file);
        String user = "";
        for (int i = 0; i < lines.size(); i++) {
            String place = file + ":" + (i + 1);
            String text = lines.get(i).strip();
            Matcher line = LINE.matcher(text);
            if (text.isEmpty() || text.startsWith("#")) {
                continue;
            }
            // To Sluice, these would be a placeholder, a keyword and "anyone", not plain text.
            if (!line.matches() || line.group(3).matches("eq .*|.*\\$\\{.*|\\*")) {
                out.errors.add(place + ": this line cannot be carried over. Rewrite or remove it.");
            } else if (line.group(1).equals("user")) {
                user = text.substring("user".length()).strip();
            } else {
                String access = Objects.requireNonNullElse(line.group(2), "readwrite");
                boolean deny = access.equals("deny");
                ObjectNode rule = Json.object()
                        .put("permission", deny ? "deny" : "allow")
                        .put("action", ACTIONS.getOrDefault(access, "all"));
                if (line.group(1).equals("pattern")) {
                    rule.put("topic", line.group(3).replace("%c", "${clientid}").replace("%u", "${username}"));
                } else if (!user.isEmpty()) {
                    rule.put("username", user).put("topic", line.group(3));
                } else if (anonymousAllowed) {
                    out.errors.add(
                            place
                                    + ": a rule for anonymous clients alone cannot be carried over. To apply it to users too, write pattern in place of topic.");
                    continue;
                } else {
                    out.note(place, "this rule is left out, since it is for anonymous clients and none is let in.");
                    continue;
                }
                (deny ? out.rules : grants).add(new Conversion.Rule(place, rule));
            }
        }
        out.rules.addAll(grants);
        out.require(file.toString(), "deny", "auth", "no_match");
    }
}
