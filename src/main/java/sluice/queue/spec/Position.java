package sluice.queue.spec;

import java.time.ZoneId;
import sluice.setting.Fields;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Times;
import sluice.setting.Units;

/** A place in a queue that an operator names, to start a group at or to reset one to. */
public sealed interface Position {
    record Earliest() implements Position {}

    record Now() implements Position {}

    record Time(long epochMs) implements Position {}

    record Offset(long offset) implements Position {}

    /** Another group's progress. */
    record OtherGroup(String name) implements Position {}

    /** @throws Refusal if it is an offset, which each part of a queue counts for itself */
    default void checkFitsPartitions(String field) {
        if (this instanceof Offset given && given.offset() > 0) {
            throw Refusal.badField(field, Problem.OFFSET_OF_PARTITIONS.with());
        }
    }

    static Position parse(Fields in, String field, ZoneId zone, long nowMs) {
        if (in.raw(field).isObject()) {
            Fields place = in.object(field);
            boolean group = place.has("group");
            boolean offset = place.has("offset");
            place.finish();
            if (group == offset) {
                throw in.bad(field, "as an object it needs either group or offset.");
            }
            return group
                    ? new OtherGroup(place.text("group"))
                    : new Offset(place.integer("offset", 0, 0, Units.INFINITE));
        }
        if (in.is(field, "earliest")) {
            return new Earliest();
        }
        // As epoch seconds these lie before 2001, so a reset to one would replay everything.
        if (in.raw(field).asText().strip().matches("[1-9]\\d{0,8}")) {
            throw in.bad(
                    field,
                    "is too small for an epoch time. For an offset, write {\"offset\": "
                            + in.text(field).strip() + "}.");
        }
        return in.is(field, "now") ? new Now() : new Time(in.parsed(field, text -> Times.moment(text, zone, nowMs)));
    }
}
