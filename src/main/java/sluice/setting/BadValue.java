package sluice.setting;

/** A text that a parser cannot read. {@link Fields} turns it into a {@link Refusal} that names the field. */
public final class BadValue extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    private final transient Wording wording;

    public BadValue(Wording wording) {
        super(wording.english());
        this.wording = wording;
    }

    Wording wording() {
        return wording;
    }
}
