package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.message.TopicFilter;
import sluice.session.Principal;
import sluice.setting.Json;

/** Works out a client's rules when first asked after each reload. */
final class ClientRights implements Rights {
    private record Rules(Policy from, TopicRules publish, TopicRules subscribe) {}

    private final Supplier<Policy> policy;
    private final Identity client;
    private final @Nullable PasswordHash provedBy;
    private final @Nullable Principal principal;
    private volatile @Nullable Rules cached;

    ClientRights(
            Supplier<Policy> policy, String clientId, String username, String host, @Nullable Principal principal) {
        this.principal = principal;
        this.policy = policy;
        // Settled now, so that a name which was only claimed gains nothing when such a user is added later.
        this.provedBy = principal == null ? policy.get().hashOf(username) : null;
        this.client =
                new Identity(clientId, username, principal == null ? provedBy != null : principal.nameProved(), host);
    }

    @Override
    public boolean mayPublish(String topic) {
        return rules().publish().allows(topic);
    }

    @Override
    public boolean maySubscribe(TopicFilter filter) {
        return rules().subscribe().allowsSome(filter);
    }

    @Override
    public boolean mayReceive(String topic) {
        return rules().subscribe().allows(topic);
    }

    @Override
    public boolean mayReadAll(TopicFilter filter) {
        return rules().subscribe().allowsAll(filter);
    }

    @Override
    public boolean stillAdmitted(boolean loopbackListener) {
        Policy now = policy.get();
        if (principal != null) {
            return now.upholds(principal, client.username());
        }
        if (provedBy != null) {
            return provedBy.equals(now.hashOf(client.username()));
        }
        return now.admitsAnonymous(loopbackListener) && (client.username().isEmpty() || !now.checksNames());
    }

    @SuppressWarnings("ReferenceEquality") // each reload makes a new policy
    private Rules rules() {
        Policy now = policy.get();
        Rules rules = cached;
        if (rules == null || rules.from() != now) {
            rules = rulesUnder(now);
            cached = rules;
        }
        return rules;
    }

    private Rules rulesUnder(Policy now) {
        User user = now.users().get(client.username());
        if (principal == null ? provedBy != null && user == null : !now.upholds(principal, client.username())) {
            return new Rules(now, TopicRules.NOTHING, TopicRules.NOTHING);
        }
        if (principal == null ? provedBy != null && user != null && user.superuser() : principal.superuser()) {
            return new Rules(now, TopicRules.EVERYTHING, TopicRules.EVERYTHING);
        }
        Acl acl = now.settings().acl();
        List<AclRule> granted = principal == null || principal.acl().isEmpty()
                ? List.of()
                : GrantedRules.parse(Json.read(principal.acl().getBytes(UTF_8)));
        return new Rules(
                now,
                acl.applyingTo(client, Acl.Action.PUBLISH, granted),
                acl.applyingTo(client, Acl.Action.SUBSCRIBE, granted));
    }
}
