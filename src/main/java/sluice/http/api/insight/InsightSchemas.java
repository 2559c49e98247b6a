package sluice.http.api.insight;

import static sluice.http.rest.Schema.BOOLEAN;
import static sluice.http.rest.Schema.INTEGER;
import static sluice.http.rest.Schema.MAP;
import static sluice.http.rest.Schema.NUMBER;
import static sluice.http.rest.Schema.TEXT;
import static sluice.http.rest.Schema.TIME;
import static sluice.http.rest.Schema.object;
import static sluice.http.rest.Schema.words;

import sluice.http.rest.Schema;
import sluice.insight.finding.ChainStage;
import sluice.insight.finding.Code;
import sluice.insight.finding.Severity;
import sluice.insight.incident.Event;
import sluice.queue.spec.Cure;

/** The shapes of findings, chains, alerts and history. */
final class InsightSchemas {

    private static final Schema ACTION = object().fields(TEXT, "description", "description_zh")
            .field("command", TEXT.about("Works as printed in a POSIX shell"))
            .field(
                    "request",
                    object().fields(TEXT, "method", "path")
                            .field("body", MAP.orNull())
                            .about("The REST call that does the same"))
            .field("destructive", BOOLEAN)
            .field("cure", words(Cure.class).orNull().about("Set if the autopilot may do the same"));

    static final Schema FINDING = object().field("code", words(Code.class))
            .field("severity", words(Severity.class))
            .fields(TEXT.orNull(), "queue", "group")
            .fields(TEXT, "summary", "summary_zh")
            .field("evidence", MAP)
            .field("actions", ACTION.list());

    static final Schema CHAIN = object().fields(TEXT, "queue", "group")
            .fields(INTEGER, "lag", "oldest_age_ms")
            .field("growing", BOOLEAN)
            .field("drain_eta_ms", INTEGER.orNull())
            .field("slow_link", words(ChainStage.class).orNull())
            .field("cause", words(Code.class).orNull())
            .fields(MAP, "producers", "disk", "consumers", "downstream");

    static final Schema ALERT = object().fields(TEXT, "id", "rule", "summary", "summary_zh")
            .field("state", words("firing", "resolved"))
            .field("severity", words(Severity.class))
            .fields(TEXT.orNull(), "queue", "group")
            .field("fired_at", TIME)
            .field("resolved_at", TIME.orNull())
            .field("finding", FINDING.orNull());

    static final Schema POINT = object().field("at", TIME)
            .fields(INTEGER, "lag", "oldest_age_ms", "consumers")
            .fields(NUMBER, "in_rate", "out_rate", "failure_rate", "latency_ms");

    static final Schema EVENT = object().field("at", TIME)
            .field("event", words(Event.Type.class))
            .fields(TEXT, "summary", "summary_zh")
            .field("actor", TEXT.orNull().about("autopilot, or who is in the audit log"))
            .field("action", TEXT.about("Of an action: as in the audit log"))
            .field("cure", words(Cure.class).orNull())
            .field("finding", words(Code.class).orNull())
            .field("change", MAP.orNull())
            .field("before", MAP.orNull().about("The figures just before a step, or before it was taken back"));

    static final Schema AUTOPILOT = object().field(
                    "active",
                    object().field("cure", words(Cure.class))
                            .field("finding", words(Code.class))
                            .field("since", TIME)
                            .field("change", MAP)
                            .list())
            .field("history", EVENT.list().about("The newest first"));

    static final Schema INCIDENT = object().fields(TEXT, "id", "queue", "group", "summary", "summary_zh")
            .field("state", words("open", "ended"))
            .field("started_at", TIME)
            .field("ended_at", TIME.orNull())
            .field("cause", words(Code.class).orNull())
            .field("peak_lag", INTEGER)
            .field("late", INTEGER.about("Messages that missed the deadline"))
            .field("lost", INTEGER.about("Messages that expired, or were evicted or shed"))
            .field("dead", INTEGER.about("Messages that became dead letters"));

    static final Schema INCIDENT_IN_FULL = INCIDENT.field("finding", FINDING.orNull())
            .field("timeline", EVENT.list())
            .field("markdown", TEXT.about("A post-mortem to paste"));

    private InsightSchemas() {}
}
