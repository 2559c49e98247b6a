package sluice.engine.metadata;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import sluice.message.MessageLimits;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Text;
import sluice.setting.Times;
import sluice.setting.Units;

/**
 * Keeps MQTT clients out until a time on the wall clock.
 *
 * @param untilMs {@link Units#INFINITE} if it has no end
 */
public record Ban(Target target, String by, String reason, long atMs, long untilMs) {
    public enum As {
        CLIENTID,
        USERNAME,
        PEERHOST
    }

    /** Whom a ban is on. */
    public record Target(As as, String who) {
        /**
         * Spells an address as connections do, so that every way to write it matches.
         *
         * @throws IllegalArgumentException if no client can have that name or address
         */
        public static Target parse(As as, String who) {
            if (who.isEmpty() || who.length() > MessageLimits.MAX_NAME_CHARS) {
                throw Problem.BAD_LENGTH.exception(MessageLimits.MAX_NAME_CHARS);
            }
            if (as != As.PEERHOST) {
                return new Target(as, who);
            }
            InetAddress address = NetUtil.createInetAddressFromIpAddressString(who);
            if (address == null) {
                throw Problem.NOT_AN_ADDRESS.exception(Text.quote(who));
            }
            return new Target(as, NetUtil.toAddressString(address));
        }

        @Override
        public String toString() {
            return Fields.word(as) + " " + Text.quote(who);
        }
    }

    /** With EMQX's names. */
    public ObjectNode toJson() {
        return Json.object()
                .put("as", Fields.word(target.as()))
                .put("who", target.who())
                .put("by", by)
                .put("reason", reason)
                .put("at", Times.format(atMs))
                .put("until", untilMs == Units.INFINITE ? "infinity" : Times.format(untilMs));
    }
}
