package sluice.config;

import java.util.List;

/** Says what takes the place of a key of EMQX's, since the key here that is spelt most like it may mean something else. */
final class EmqxKeys {
    private static final String UNKNOWN = "unknown field.";
    private static final String LISTENER = "listeners\\.\\w+\\..+\\.";
    private static final String NONE = "Sluice has no such setting.";

    private record Advice(String keys, String text) {}

    private static final List<Advice> ADVICE = List.of(
            new Advice(
                    "authorization",
                    "Write auth.no_match for authorization.no_match, and auth.acl for the rules of acl.conf."),
            new Advice(LISTENER + "enable_authn", "Write auth.allow_anonymous, which holds for every listener."),
            new Advice(
                    LISTENER + "max_connections",
                    "Write mqtt.max_connections, which holds for all listeners together."),
            new Advice(
                    LISTENER + "authentication", "Write authentication at the top level. It holds for every listener."),
            new Advice(LISTENER + "access_rules", "Write auth.acl rules with ipaddr, or use a firewall."),
            new Advice(
                    LISTENER + "check_origin_enable",
                    "Write websocket.check_origins, which is in force once it is set."),
            new Advice(
                    LISTENER
                            + "(mountpoint|zone|acceptors|tcp_options|proxy_protocol_timeout|ciphers|depth|enable_crl_check|ocsp)|listeners\\.quic",
                    NONE),
            new Advice("node", "Write data_dir for node.data_dir, and cluster.node_id for node.name."),
            new Advice("dashboard", "Write http.bind for its listener. Its users sign in with API keys."),
            new Advice(
                    "log\\.(console|file)\\w*", "The log goes to standard error. Write log.format for its formatter."),
            new Advice("retainer", "Write mqtt.max_retained_messages for its limit."),
            new Advice("delayed", "Delayed messages are always on. Write scheduled.max_delay for the longest delay."),
            new Advice(
                    "rule_engine|bridges|connectors|actions",
                    "Sluice has no rule engine. Write a queue, and a sink for its group."),
            new Advice(
                    "zones|gateway|plugins|sysmon|alarm|rewrite|flapping_detect|force_shutdown|sys_topics|prometheus",
                    NONE),
            new Advice(
                    "cluster\\.(name|discovery_strategy|static|dns|etcd|k8s)",
                    "Nodes find each other through cluster.kafka."),
            new Advice(
                    "mqtt\\.(max_(awaiting_rel|topic_levels|qos_allowed|clientid_len)|retry_interval|await_rel_timeout|keepalive_\\w+|retain_available"
                            + "|\\w+_subscription\\w*|mqueue_\\w+|message_expiry_interval|upgrade_qos|strict_mode|ignore_loop_deliver)",
                    NONE));

    private EmqxKeys() {}

    /** Returns the refusal as it is, unless it is of an unknown key that EMQX has. */
    static String advise(String field, String refusal) {
        return !refusal.startsWith(field + ": " + UNKNOWN)
                ? refusal
                : ADVICE.stream()
                        .filter(advice -> field.matches(advice.keys))
                        .findFirst()
                        .map(advice -> field + ": this key is EMQX's. " + advice.text
                                + " sluice import emqx converts a whole file.")
                        .orElse(refusal);
    }
}
