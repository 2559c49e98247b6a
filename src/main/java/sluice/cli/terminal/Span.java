package sluice.cli.terminal;

import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;
import sluice.setting.Problem;
import sluice.setting.Units;

/** Reads an option's duration as the config file would, but only with its unit. */
public final class Span implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String written) {
        if (Units.lacksUnit(written)) {
            throw new TypeConversionException(
                    Problem.UNIT_MISSING.with(written.strip()).english());
        }
        try {
            return Duration.ofMillis(Units.durationMs(written));
        } catch (IllegalArgumentException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }
}
