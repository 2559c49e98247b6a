package sluice.config;

/** The configuration cannot be used. The message says where and why, and holds no secret. */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String field;

    ConfigException(String message) {
        this("", message);
    }

    ConfigException(String field, String message) {
        super(message, null, false, false);
        this.field = field;
    }

    /** The dotted path of the key at fault, in which list items count from 1; empty if no one key is. */
    public String field() {
        return field;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
