/** The random numbers of bench.h. */
final class Lcg {
    private long state = 1;

    /** From 0 up to 2^32. */
    long bits() {
        state = state * 6364136223846793005L + 1442695040888963407L;
        return state >>> 32;
    }

    int below(int bound) {
        return (int) (bits() * bound >>> 32);
    }

    int size(int least, int doublings) {
        int base = least << below(doublings);
        return base + below(base);
    }
}
