package sluice.auth;

import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.session.Principal;
import sluice.setting.Refusal;
import sluice.setting.Text;

/**
 * The settings and users in force between two reloads.
 *
 * @param hasUsersFile stays true when the last user is removed, so that this opens no listener to everyone
 * @param chain the authenticators, in order
 */
record Policy(AuthSettings settings, Map<String, User> users, boolean hasUsersFile, List<BackendCaller> chain) {
    /** The source of a principal that a certificate alone has granted. */
    static final String CERTIFICATE = "certificate";

    static Policy read(AuthSettings settings, Function<BackendSettings, BackendCaller> callers) {
        Map<String, User> users = UsersFile.read(settings.usersFile());
        boolean hasUsersFile = !users.isEmpty() || Files.exists(settings.usersFile(), LinkOption.NOFOLLOW_LINKS);
        if (settings.usersFileIsNamed() && !Files.exists(settings.usersFile())) {
            throw Refusal.badField(
                    "auth.users_file",
                    "there is no file " + Text.quote(settings.usersFile().toString())
                            + ". Correct the path, or create the file with: sluice user add NAME");
        }
        settings.acl().checkUserNames(users.keySet());
        return new Policy(
                settings,
                users,
                hasUsersFile,
                settings.backends().stream().map(callers).toList());
    }

    /** Whether anything could prove a user name. */
    boolean checksNames() {
        return !users.isEmpty() || !chain.isEmpty();
    }

    /** Whether what granted the principal still would be asked, and is configured as it was. */
    boolean upholds(Principal principal, String username) {
        if (principal.source().equals(CERTIFICATE)) {
            return !settings.certificateNeedsLogin();
        }
        return !users.containsKey(username)
                && chain.stream().anyMatch(caller -> caller.source.equals(principal.source()));
    }

    /** Null if there is no such user. */
    @Nullable
    PasswordHash hashOf(String name) {
        User user = users.get(name);
        return user == null ? null : user.hash();
    }

    boolean admitsAnonymous(boolean loopbackListener) {
        return switch (settings.allowAnonymous()) {
            case TRUE -> true;
            case FALSE -> false;
            case AUTO -> loopbackListener && !hasUsersFile && chain.isEmpty();
        };
    }
}
