package sluice.http.rest;

import java.util.List;
import sluice.auth.ApiKey;
import sluice.auth.Role;
import sluice.setting.Fields;
import sluice.setting.Problem;
import sluice.setting.Refusal;

/** Who may call a route: the roles, and the scopes, separated by commas, that a key limited to scopes must have. */
public enum Access {
    OPEN("", Role.values()),
    READ("connections", Role.ADMINISTRATOR, Role.VIEWER),
    AUDIT("audit", Role.ADMINISTRATOR, Role.VIEWER),
    /** An incident in full quotes the audit log. */
    READ_AND_AUDIT("connections,audit", Role.ADMINISTRATOR, Role.VIEWER),
    MONITOR("monitoring", Role.ADMINISTRATOR, Role.VIEWER),
    MANAGE("connections", Role.ADMINISTRATOR),
    CONSUME("connections", Role.ADMINISTRATOR, Role.CONSUMER),
    PUBLISH("publish", Role.ADMINISTRATOR, Role.PUBLISHER),
    SYSTEM("system", Role.ADMINISTRATOR);

    private final String scope;

    @SuppressWarnings("ImmutableEnumChecker") // List.of cannot change
    private final List<Role> roles;

    Access(String scope, Role... roles) {
        this.scope = scope;
        this.roles = List.of(roles);
    }

    String scope() {
        return scope;
    }

    List<String> roleNames() {
        return roles.stream().map(Fields::word).toList();
    }

    public void check(ApiKey key) {
        if (!roles.contains(key.role())) {
            throw new Refusal(
                    Refusal.Code.FORBIDDEN,
                    Problem.ROLE_TOO_LOW.with(Fields.word(key.role()), String.join(" or ", roleNames())));
        }
        for (String needed : scope.split(",", -1)) {
            if (!key.hasScope(needed)) {
                throw new Refusal(Refusal.Code.FORBIDDEN, Problem.SCOPE_MISSING.with(needed));
            }
        }
    }
}
