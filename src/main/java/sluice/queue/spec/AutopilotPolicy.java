package sluice.queue.spec;

import java.util.Set;

/** What the autopilot may do for a group. */
public record AutopilotPolicy(
        @Setting(
                name = "allow",
                type = Setting.Type.CHOICES,
                fallback = "fresh_first,concurrency,retries,consumers,retention,redrive",
                en = {"Allowed cures", "The cures that it may apply. Of these, expire and shed lose messages."},
                zh = {"允许的措施", "自动驾驶可以采取的措施。其中让消息过期和降载丢弃会丢失消息。"})
        Set<Cure> allow,

        @Setting(
                name = "dry_run",
                type = Setting.Type.BOOLEAN,
                fallback = "false",
                en = {"Only record", "Record what it would do, and change nothing."},
                zh = {"仅记录", "只记录将要采取的措施，不做任何更改。"})
        boolean dryRun) {}
