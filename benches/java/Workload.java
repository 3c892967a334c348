/** What bench.h is to the C workloads. Each subclass follows its namesake in workloads/. */
abstract class Workload {
    final StallClock clock = new StallClock();
    double scale;

    /** Returns a checksum of the data that it kept. */
    abstract long run() throws InterruptedException;

    final int scaled(int count) {
        return Math.toIntExact(Math.max(1, Math.round(count * scale)));
    }

    final int scaledDepth(int depth) {
        return (int) Math.max(1, depth + Math.round(Math.log(scale) / Math.log(2)));
    }

    static long mix(long checksum, long value) {
        return (Long.rotateLeft(checksum, 5) ^ value) * 0x9E3779B97F4A7C15L + 1;
    }
}
