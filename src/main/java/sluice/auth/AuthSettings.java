package sluice.auth;

import java.nio.file.Path;
import java.util.List;
import sluice.setting.Fields;

/**
 * The {@code auth} block of the configuration.
 *
 * @param usersFileIsNamed whether {@code users_file} is set, in which case the file must exist
 * @param certificateNeedsLogin whether a client that its certificate names must pass the users file or an authenticator too
 * @param backends the {@code authentication} list
 */
public record AuthSettings(
        Anonymous allowAnonymous,
        Path usersFile,
        boolean usersFileIsNamed,
        Acl acl,
        FailedLogins.Limit failedLogins,
        boolean certificateNeedsLogin,
        List<BackendSettings> backends) {

    /** {@code AUTO}: only on loopback listeners, and only while there is no users file and no authenticator. */
    public enum Anonymous {
        AUTO,
        TRUE,
        FALSE
    }

    /** @param baseDir what a relative {@code users_file} starts from */
    public static AuthSettings parse(Fields in, Path baseDir) {
        AuthSettings settings = new AuthSettings(
                in.choice("allow_anonymous", Anonymous.AUTO),
                in.has("users_file") ? in.parsed("users_file", baseDir::resolve) : baseDir.resolve("users.txt"),
                in.has("users_file"),
                Acl.parse(in),
                FailedLogins.Limit.parse(in.object("failed_logins")),
                in.bool("certificate_needs_login", false),
                List.of());
        in.finish();
        return settings;
    }

    public AuthSettings withUsersFile(Path file) {
        return new AuthSettings(
                allowAnonymous, file, usersFileIsNamed, acl, failedLogins, certificateNeedsLogin, backends);
    }

    public AuthSettings withBackends(List<BackendSettings> chain) {
        return new AuthSettings(
                allowAnonymous, usersFile, usersFileIsNamed, acl, failedLogins, certificateNeedsLogin, chain);
    }
}
