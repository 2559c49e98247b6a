package sluice.queue.spec;

import java.util.regex.Pattern;
import sluice.setting.Problem;
import sluice.setting.Text;

/** The rule for the names of queues and groups. */
public final class Names {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_.-]{0,254}");

    private static final Pattern SHARE_NAME = Pattern.compile("[^/+#\\p{Cntrl}]{1,511}");

    private Names() {}

    static String checkShareName(String name) {
        if (!SHARE_NAME.matcher(name).matches()) {
            throw Problem.NOT_A_SHARE_NAME.exception(Text.quote(name));
        }
        return name;
    }

    public static boolean isName(String text) {
        return NAME.matcher(text).matches();
    }

    /** @throws IllegalArgumentException if it is not a name */
    public static String check(String name) {
        if (!isName(name)) {
            throw Problem.NOT_A_NAME.exception(Text.quote(name));
        }
        return name;
    }
}
