package sluice.setting;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What can be wrong with a request that an operator makes, in English and in Chinese. The name, in lower case, is the
 * code that the API gives. A sentence that starts in lower case follows the name of a field.
 */
public enum Problem {
    // Any field
    REQUIRED("is required.", "必须填写。"),
    NOT_A_WHOLE_NUMBER(
            "must be a whole number from {min} to {max}, but is {value}.", "必须是 {min} 到 {max} 之间的整数，而不是 {value}。"),
    NOT_A_WHOLE_NUMBER_FROM(
            "must be a whole number of at least {min}, but is {value}.", "必须是不小于 {min} 的整数，而不是 {value}。"),
    NOT_A_NUMBER("must be a number from {min} to {max}, but is {value}.", "必须是 {min} 到 {max} 之间的数，而不是 {value}。"),
    NOT_A_CHOICE("{value} is not one of {choices}.", "{value} 不是 {choices} 之一。"),
    TOO_LOW("must be at least {min}.", "不能小于 {min}。"),
    TOO_HIGH("must be at most {max}.", "不能大于 {max}。"),
    BAD_LENGTH("must have from 1 to {max} characters.", "长度必须是 1 到 {max} 个字符。"),
    TOO_LONG("may have {max} characters at most.", "最多 {max} 个字符。"),
    DID_YOU_MEAN("Did you mean {nearest}?", "是否想输入 {nearest}？"),

    // Durations, sizes and times
    NOT_A_DURATION(
            "{value} is not a duration. Write a number and ms, s, m, h, d or w, such as 500ms, 30s or 1h30m.",
            "{value} 不是时长。请写数字加单位 ms、s、m、h、d 或 w，例如 500ms、30s 或 1h30m。"),
    UNIT_MISSING(
            "{value} needs a unit, such as {value}s, {value}m, {value}h or {value}d.",
            "{value} 缺少单位，例如 {value}s（秒）、{value}m（分）、{value}h（小时）或 {value}d（天）。"),
    MINUTES_OR_MONTHS(
            "{value} could be minutes or months. Write m for minutes, or days such as 30d.",
            "{value} 可能是分钟，也可能是月。分钟请写 m，月请按天数写，例如 30d。"),
    DURATION_TOO_LONG("{value} is longer than the limit of 365000d.", "{value} 超过了上限 365000d。"),
    NOT_A_SIZE(
            "{value} is not a size. Write a number and B, KB, MB, GB or TB, such as 200MB.",
            "{value} 不是大小。请写数字加单位 B、KB、MB、GB 或 TB，例如 200MB。"),
    SIZE_UNIT_MISSING(
            "{value} needs a unit, such as {value}KB, {value}MB or {value}GB.",
            "{value} 缺少单位，例如 {value}KB、{value}MB 或 {value}GB。"),
    SIZE_TOO_LARGE("{value} is too large.", "{value} 太大了。"),
    NOT_A_TIME("{value} {cause}.", "{value} 不是明确的时间。请写成 2026-03-02T09:15:00+08:00 这样的形式。"),
    SPAN_BACK("A span back is written -10m.", "10 分钟前可写作 -10m。"),
    TIME_HAS_PASSED("{value} has passed. The server's time is {now}.", "{value} 已经过去。服务器的时间是 {now}。"),

    // Names and topics
    NOT_A_NAME(
            "{value} is not a valid name. Start with an ASCII letter or digit, and go on with up to 254 letters, digits, _, - or dots.",
            "{value} 不是有效的名称。请以英文字母或数字开头，其后最多 254 个英文字母、数字、_、- 或点。"),
    NOT_A_SHARE_NAME(
            "{value} is not a share name: it must be one topic level, without + or #.",
            "{value} 不是有效的共享名：它只能是一个主题层级，且不含 + 或 #。"),
    NOT_A_FILTER("{value} is not a topic filter: {cause}.", "{value} 不是有效的主题过滤器。它不能为空或过长；+ 必须独占一个层级，# 必须独占最后一个层级。"),
    NOT_A_TOPIC("{value} is not a topic: {cause}.", "{value} 不是有效的主题。它不能为空或过长，也不能含有通配符 + 或 #。"),
    FILTER_MATCHES_NOTHING(
            "{value} would match nothing. Give the filter of the topics that devices publish to.",
            "{value} 匹配不到任何消息。请填写设备发布消息所用主题的过滤器。"),
    CONTROL_CHARACTER("{value} holds a control character, such as a script's line end.", "{value} 含有控制字符，例如换行符。"),
    NOT_AN_ADDRESS(
            "{value} is not an IP address, such as 203.0.113.7. For a range, write an access rule.",
            "{value} 不是 IP 地址（例如 203.0.113.7）。要限制网段，请使用访问规则。"),

    // Expressions
    BAD_EXPRESSION("at position {position} of {source}: {cause}", "{source} 的第 {position} 个字符处：{cause}"),
    EXPRESSION_TOO_LONG(
            "the expression has {length} characters, and the limit is {max}.", "表达式有 {length} 个字符，上限是 {max}。"),
    EXPRESSION_SYNTAX("{cause}", "写法有误。请检查括号、引号、运算符和参数个数。"),
    EXPRESSION_ENDS("expected {wanted}, but the expression ends.", "表达式还没有写完。"),
    UNEXPECTED_CHARACTER("expected {wanted}, but found {found}.{hint}", "这里不能出现 {found}。"),
    UNKNOWN_FUNCTION("unknown function {name}.", "没有函数 {name}。"),
    UNKNOWN_VARIABLE("{cause}", "没有这个变量。可用的变量例如 message.topic、message.from 和 payload.字段名。"),
    EXPRESSION_FAILED("{cause}", "表达式在这条消息上求值失败。请检查它用到的字段是否存在、类型是否正确。"),

    // Queues and groups
    NO_QUEUE("There is no queue {name}.", "没有名为 {name} 的队列。"),
    QUEUE_EXISTS("There is already a queue {name}.", "已经有名为 {name} 的队列。"),
    TOO_MANY_QUEUES(
            "There are already {count} queues. Delete one, or raise mq.max_queue_count.",
            "已有 {count} 个队列。请删除一个，或在“设置”中调高队列数上限。"),
    HEAP_TOO_SMALL(
            "There would be {count} queues and groups, but a heap of {heap_mb} MB holds {max}. Delete some, or raise -Xmx in JAVA_OPTS.",
            "队列和消费组将达到 {count} 个，但 {heap_mb} MB 的堆只能容纳 {max} 个。请删除一些，或调高 JAVA_OPTS 中的 -Xmx。"),
    QUEUES_OFF("Queues are turned off. Set mq.enable to true.", "队列功能已关闭。请在“设置”中开启。"),
    QUEUES_IN_USE("cannot be false while there are queues. Delete them first.", "还有队列时不能关闭。请先删除它们。"),
    NO_GROUP("Queue {queue} has no group {name}.", "队列 {queue} 没有名为 {name} 的消费组。"),
    GROUP_EXISTS("Queue {queue} already has a group {name}.", "队列 {queue} 已经有名为 {name} 的消费组。"),
    TOO_MANY_GROUPS(
            "Queue {queue} has {max} groups, the limit. Delete one first.", "队列 {queue} 已有 {max} 个消费组，达到上限。请先删除一个。"),
    SHARE_NAME_TAKEN(
            "{value} is taken by group {group} of queue {queue}, which has the same filter.",
            "{value} 已被队列 {queue} 的消费组 {group} 占用，两个队列的过滤器相同。"),
    NO_SINK("the config file has no sink {name}.", "配置文件中没有名为 {name} 的输出。"),
    BACKOFF_ABOVE_MAX("is above retry.backoff.max, {max}. Raise that too.", "超过了最长退避时间 {max}。请同时调高它。"),
    BACKOFF_STEPS("a list needs from 1 to {max} durations.", "需要 1 到 {max} 个时长。"),
    TOO_MANY_NAMES("may hold at most {max} names.", "最多只能有 {max} 个名称。"),
    NAME_TOO_LONG("{value} is longer than {max} characters.", "{value} 超过了 {max} 个字符。"),
    NOTHING_TO_UNDO(
            "Group {name} has no reset to undo. Only the last one can be undone, once.",
            "消费组 {name} 没有可撤销的重置。只有最近一次重置可以撤销，且只能撤销一次。"),
    RESET_REPLACED(
            "Group {name} has been reset again since, so that reset can no longer be undone. Nothing was changed.",
            "消费组 {name} 在那之后又被重置过，那次重置已无法撤销。未做任何更改。"),

    // Partitions
    TOO_MANY_PARTITIONS(
            "is {partitions}, but each needs a shard of its own, and storage.shards is {shards}.",
            "为 {partitions}，但每个分区需要独立的分片，而 storage.shards 为 {shards}。"),
    PARTITIONS_LOWERED("is {partitions}, and cannot be lowered. Create another queue.", "为 {partitions}，不能调小。请另建一个队列。"),
    LAST_VALUES_WIDENED(
            "cannot be raised on a last-value queue, whose values would stay behind. Create another queue.",
            "在最新值队列上不能调大，否则已有的值会留在原分区。请另建一个队列。"),
    PARTLY_CHANGED(
            "The request failed after it was done in {done} of the queue's {parts} partitions. {advice} The cause: {cause}",
            "请求在队列的 {parts} 个分区中完成了 {done} 个之后失败。{advice}原因：{cause}"),
    REPEAT_TO_FINISH("Repeat it to finish it.", "重复此请求即可完成。"),
    REPEAT_OR_UNDO(
            "Repeat it to finish it, or first take back what was done, so that the repeat can be undone as a whole: `sluice group undo {queue} {group} --reset {id}`.",
            "重复此请求即可完成；也可以先撤销已完成的部分，以便之后能整体撤销：`sluice group undo {queue} {group} --reset {id}`。"),
    UNMATCHED_PARTITIONED("must be 1 for the queue of unmatched messages.", "存放未匹配消息的队列只能为 1。"),
    OFFSET_OF_PARTITIONS(
            "cannot be an offset, since each partition of this queue counts its own. Give a time.",
            "不能是位点，因为此队列的每个分区各有自己的位点。请改用时间。"),
    OFFSET_FOR_EACH_PARTITION(
            "must be a list with an offset for each partition, as the pin of a dry run gives it.",
            "必须是列表，每个分区一个位点，即试运行返回的 pin。"),

    // Rate limits
    NO_RATE_LIMIT("There is no rate limit {name}.", "没有名为 {name} 的共享限速。"),
    UNKNOWN_SHARED_LIMIT("there is no rate limit {name}.", "没有名为 {name} 的共享限速。"),
    DEFINE_RATE_LIMIT("Define it under rate_limits, or with: sluice limit set", "请先创建它。"),
    RATE_LIMIT_IN_USE(
            "The rate limit {name} is in use by {groups}. Take it out of their rate_limit first.",
            "共享限速 {name} 正被 {groups} 使用。请先从它们的限速设置中移除。"),
    TOO_MANY_RATE_LIMITS(
            "there are already {max} shared limits, the most. Delete one first.", "已有 {max} 个共享限速，达到上限。请先删除一个。"),
    RATE_LIMIT_NAMED_NONE(
            "cannot be none, which in a group's rate_limit means no shared limit.", "不能叫 none，因为它表示不使用共享限速。"),
    RATE_REQUIRED("is required: messages a second, such as 100 or 0.5.", "必须填写：每秒消息数，例如 100 或 0.5。"),
    WINDOW_TOO_SHORT(
            "is too short to hold one message at that rate. Make it at least {min}.",
            "按这个速率，窗口内连一条消息也容纳不下。至少需要 {min}。"),

    // Clients and messages
    NO_CLIENT(
            "There is no client or session {name}. To see why one has gone, run sluice disconnects.",
            "没有名为 {name} 的客户端或会话。它可能已经断开。"),
    BANNED_ALREADY("The {target} is banned already. To change the ban, remove it first.", "该对象已被封禁。要修改封禁，请先解除它。"),
    NOT_BANNED("The {target} is not banned. See: sluice ban ls", "该对象未被封禁，封禁可能已经解除或到期。"),
    NOT_SCHEDULED("No scheduled message {id} is waiting. {cause}", "定时消息 {id} 已不在等待中：它可能正在发布，或已发布、已取消。"),
    NO_INCIDENT("There is no incident {id}.", "没有编号为 {id} 的故障记录。"),
    BAD_CURSOR("{value} is not from this list. Pass meta.cursor of the page before.", "翻页位置 {value} 不属于这个列表。请回到第一页。"),

    // The server
    ROLE_TOO_LOW("This key has the role {role}, and the route needs {needed}.", "这个密钥的角色无权执行此操作。"),
    SCOPE_MISSING("This key lacks the scope {scope}, which the route needs.", "这个密钥缺少此操作所需的权限范围 {scope}。"),
    TOO_MANY_WRONG_KEYS(
            "Too many wrong API keys have come from {host}. Try again in {seconds}s.",
            "来自 {host} 的错误 API 密钥太多。请在 {seconds} 秒后重试。"),
    OVERLOADED("The server is overloaded. Try again.", "服务器过载。请重试。"),
    STOPPING("The server is stopping, or handing a shard over.", "服务器正在停止，或正在移交分片。"),
    LINK_BROKEN(
            "The link to the owner of shard {shard} broke before it had answered. A change that was asked for may have been made.",
            "与分片 {shard} 所有者的连接在收到答复前中断。所请求的更改可能已经生效。"),
    SHARD_SILENT("Shard {shard} did not answer within {seconds} s.", "分片 {shard} 在 {seconds} 秒内没有响应。"),
    SHARD_WITHOUT_OWNER(
            "Shard {shard} has no owner that this node can reach. See: sluice cluster",
            "本节点联系不上分片 {shard} 的所有者。请查看“集群”页面。");

    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(\\w+)}");

    final String english;
    final String chinese;

    Problem(String english, String chinese) {
        this.english = english;
        this.chinese = chinese;
    }

    /** @param values in the order in which the English sentence first names them; a {@link Wording} is translated */
    public Wording with(Object... values) {
        List<String> names = placeholders(english);
        Map<String, String> inEnglish = new LinkedHashMap<>();
        Map<String, String> inChinese = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            Wording value = values[i] instanceof Wording wording ? wording : Wording.plain(values[i].toString());
            inEnglish.put(names.get(i), value.english());
            inChinese.put(names.get(i), value.chinese());
        }
        return new Wording(Fields.word(this), inEnglish, fill(english, inEnglish), fill(chinese, inChinese));
    }

    /** For a parser to throw. */
    public BadValue exception(Object... values) {
        return new BadValue(with(values));
    }

    static List<String> placeholders(String sentence) {
        return PLACEHOLDER
                .matcher(sentence)
                .results()
                .map(match -> match.group(1))
                .distinct()
                .toList();
    }

    private static String fill(String sentence, Map<String, String> values) {
        return PLACEHOLDER
                .matcher(sentence)
                .replaceAll(match -> Matcher.quoteReplacement(requireNonNull(values.get(match.group(1)))));
    }
}
