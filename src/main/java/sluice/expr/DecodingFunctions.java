package sluice.expr;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import sluice.setting.Text;

/** Functions that read payloads which are not JSON: a line of CSV, a time in a stated layout, and binary numbers. */
final class DecodingFunctions {
    private static final String BYTE_ORDER_MARK = Bytes.of("\uFEFF");
    private static final int MAX_INTEGER_BYTES = 16;
    private static final int MAX_TIME_CHARS = 100;
    private static final ZonedDateTime SAMPLE_TIME = ZonedDateTime.of(2026, 11, 23, 14, 35, 46, 0, ZoneId.of("UTC"));

    private DecodingFunctions() {}

    static List<Builtin> all() {
        List<Builtin> all = new ArrayList<>(List.of(
                Builtin.of("csv", 1, 2, DecodingFunctions::csv),
                Builtin.of("parse_time", 2, DecodingFunctions::parseTime).withLiteralAt(1, DecodingFunctions::layout)));
        for (String order : List.of("_be", "_le")) {
            boolean little = order.equals("_le");
            all.add(Builtin.of("int" + order, 3, in -> new BigInteger(slice(in, little))));
            all.add(Builtin.of("uint" + order, 3, in -> new BigInteger(1, slice(in, little))));
            all.add(Builtin.of("float" + order, 3, in -> decimal(slice(in, little), in)));
        }
        return all;
    }

    private static List<String> csv(Arguments in) throws EvaluationException {
        String text = Values.asPart(in.value(0));
        String separator = in.has(1) ? in.bytes(1) : ",";
        if (separator.length() != 1) {
            throw in.failure("the separator must be one ASCII character");
        }
        in.run().spendOnItems(text.chars().filter(c -> c == separator.charAt(0)).count());
        try (CSVParser parser = CSVParser.parse(
                text.startsWith(BYTE_ORDER_MARK) ? text.substring(BYTE_ORDER_MARK.length()) : text,
                CSVFormat.DEFAULT.builder().setDelimiter(separator).get())) {
            Iterator<CSVRecord> records = parser.iterator();
            List<String> fields = records.hasNext() ? records.next().toList() : List.of();
            if (records.hasNext()) {
                throw in.failure("the text has more than one line. Split it into lines first");
            }
            return fields;
        } catch (IOException | UncheckedIOException e) {
            throw in.failure("the text is not CSV: " + Text.deepestCause(e));
        }
    }

    /** The bytes that the arguments name, the most significant first. */
    private static byte[] slice(Arguments in, boolean littleEndian) throws EvaluationException {
        String bytes = in.bytes(0);
        int offset = in.atLeast(0, 1);
        int length = in.atLeast(1, 2);
        if (length > MAX_INTEGER_BYTES) {
            throw in.failure("the length must be at most " + MAX_INTEGER_BYTES);
        }
        if (offset > bytes.length() - length) {
            throw in.failure("offset " + offset + " and length " + length + " reach past the " + bytes.length()
                    + " bytes given");
        }
        StringBuilder part = new StringBuilder(bytes.substring(offset, offset + length));
        return Bytes.array((littleEndian ? part.reverse() : part).toString());
    }

    /** By way of its text, so that the float nearest to 21.3 gives 21.3 and not 21.299999237060547. */
    private static BigDecimal decimal(byte[] bytes, Arguments in) throws EvaluationException {
        if (bytes.length != Float.BYTES && bytes.length != Double.BYTES) {
            throw in.failure("the length must be 4 or 8");
        }
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        String text =
                bytes.length == Float.BYTES ? Float.toString(buffer.getFloat()) : Double.toString(buffer.getDouble());
        if (!Double.isFinite(Double.parseDouble(text))) {
            throw in.failure("the value is " + text);
        }
        return new BigDecimal(text);
    }

    private static BigInteger parseTime(Arguments in) throws EvaluationException {
        DateTimeFormatter layout = in.value(1) instanceof DateTimeFormatter compiled ? compiled : layout(in.bytes(1));
        String text = Bytes.render(Values.asPart(in.value(0))).strip();
        if (text.isEmpty()) {
            throw EvaluationException.undefined();
        }
        try {
            return BigInteger.valueOf(instant(
                            layout.parse(Text.cut(text, MAX_TIME_CHARS)),
                            in.run().zone())
                    .toEpochMilli());
        } catch (DateTimeException e) {
            throw in.failure(String.valueOf(e.getMessage()));
        }
    }

    /** Reading back a sample finds the patterns that are valid but can never give a time, such as {@code YYYY-mm-DD}. */
    private static DateTimeFormatter layout(String pattern) {
        String advice = ". Write a pattern such as 'dd/MM/yyyy HH:mm:ss'.";
        if (pattern.length() > MAX_TIME_CHARS) {
            throw new IllegalArgumentException("the pattern is longer than " + MAX_TIME_CHARS + " bytes" + advice);
        }
        try {
            DateTimeFormatter layout = new DateTimeFormatterBuilder()
                    .parseCaseInsensitive()
                    .appendPattern(Bytes.render(pattern))
                    .parseDefaulting(ChronoField.ERA, 1)
                    .toFormatter(Locale.ENGLISH)
                    .withResolverStyle(ResolverStyle.STRICT);
            instant(layout.parse(layout.format(SAMPLE_TIME)), ZoneOffset.UTC);
            return layout;
        } catch (IllegalArgumentException | DateTimeException e) {
            throw new IllegalArgumentException(e.getMessage() + advice, e);
        }
    }

    private static Instant instant(TemporalAccessor parsed, ZoneId usualZone) {
        LocalDate date = parsed.query(TemporalQueries.localDate());
        LocalTime time = parsed.query(TemporalQueries.localTime());
        ZoneId zone = parsed.query(TemporalQueries.zone());
        if (date == null) {
            throw new DateTimeException("the pattern does not give a year, a month and a day");
        }
        if (time == null
                && Stream.of(ChronoField.values())
                        .anyMatch(field -> field.isTimeBased() && parsed.isSupported(field))) {
            throw new DateTimeException("the pattern does not give the hour of the day, which takes HH, or hh with a");
        }
        return ZonedDateTime.of(date, time == null ? LocalTime.MIDNIGHT : time, zone == null ? usualZone : zone)
                .toInstant();
    }
}
