package sluice.queue.dedupe;

/**
 * A pointer is one positive {@code long}: an id's fingerprint, and then the number of its block in the {@link IdLog}. So
 * pointers sort by fingerprint. Different ids can share a fingerprint, and only the block says which id is there.
 */
final class Pointers {
    private static final int BLOCK_BITS = 28;
    private static final int FINGERPRINT_BITS = Long.SIZE - 1 - BLOCK_BITS;

    static final int MAX_BLOCK = (1 << BLOCK_BITS) - 1;

    /** An odd number with well-mixed bits, from the golden ratio. */
    static final long MIXER = 0x9E3779B97F4A7C15L;

    private Pointers() {}

    /** @param seed a secret, so that no publisher can choose ids that share a fingerprint */
    static long fingerprint(String id, long seed) {
        long hash = seed;
        for (int at = 0; at < id.length(); at++) {
            hash = (hash ^ id.charAt(at)) * MIXER;
            hash ^= hash >>> Integer.SIZE;
        }
        return (hash * MIXER) >>> (Long.SIZE - FINGERPRINT_BITS);
    }

    static long of(long fingerprint, int block) {
        return fingerprint << BLOCK_BITS | block;
    }

    static long fingerprintOf(long pointer) {
        return pointer >>> BLOCK_BITS;
    }

    static int blockOf(long pointer) {
        return (int) pointer & MAX_BLOCK;
    }

    /** Which of so many equal ranges a fingerprint lies in. */
    static int rangeOf(long fingerprint, int ranges) {
        return (int) ((fingerprint * ranges) >>> FINGERPRINT_BITS);
    }
}
