import java.util.Arrays;

final class MessageWindow extends Workload {
    private static final int WINDOW = 200_000, MESSAGES = 2_000_000, MESSAGE_BYTES = 1024;

    @Override
    long run() {
        int window = scaled(WINDOW), messages = scaled(MESSAGES);
        byte[][] latest = new byte[window][];
        for (int i = 0; i < messages; i++) {
            byte[] received = new byte[MESSAGE_BYTES];
            Arrays.fill(received, (byte) (i % 251));
            latest[i % window] = received;
            clock.tickEvery(256, i);
        }
        long checksum = 0;
        for (int i = 0; i < window; i++) {
            checksum = mix(checksum, Byte.toUnsignedLong(latest[i][0]));
            checksum = mix(checksum, Byte.toUnsignedLong(latest[i][MESSAGE_BYTES - 1]));
            clock.tickEvery(1024, i);
        }
        return checksum;
    }
}
