/** Keeps the longest gap between one thread's ticks, in nanoseconds. */
final class StallClock {
    private long lastTick = System.nanoTime();
    private long longestStall;

    /** Leaves out the time since the last tick, which the thread spent waiting by choice. */
    void restart() {
        lastTick = System.nanoTime();
    }

    void tick() {
        long now = System.nanoTime();
        noteStall(now - lastTick);
        lastTick = now;
    }

    void tickEvery(int period, long step) {
        if (step % period == 0) tick();
    }

    void noteStall(long stall) {
        longestStall = Math.max(longestStall, stall);
    }

    long longestStall() {
        return longestStall;
    }
}
