import java.util.Arrays;

final class LargeArrays extends Workload {
    private static final int PAIRS = 16, REPLACEMENTS = 1500, DOUBLINGS = 6, MIN_LENGTH = 8192;
    private static final int STRIDE = 256, TICK_ELEMENTS = 32768;

    private long[] newNumbers(int length, long first) {
        long[] numbers = new long[length];
        for (int start = 0; start < length; start += TICK_ELEMENTS) {
            int end = Math.min(start + TICK_ELEMENTS, length);
            for (int i = start; i < end; i++) numbers[i] = first + i;
            clock.tick();
        }
        return numbers;
    }

    private Box[] newBoxes(int length, long first) {
        Box filler = new Box(first);
        Box[] boxes = new Box[length];
        for (int start = 0; start < length; start += TICK_ELEMENTS) {
            Arrays.fill(boxes, start, Math.min(start + TICK_ELEMENTS, length), filler);
            clock.tick();
        }
        for (int i = 0; i < length; i += STRIDE) boxes[i] = new Box(first + i);
        return boxes;
    }

    private static long mixPair(long checksum, long[] plain, Box[] boxes) {
        for (int i = 0; i < plain.length; i += STRIDE) checksum = mix(checksum, plain[i]);
        for (int i = 0; i < boxes.length; i += STRIDE) checksum = mix(checksum, boxes[i].value());
        return mix(checksum, boxes[boxes.length - 1].value());
    }

    @Override
    long run() {
        int pairs = scaled(PAIRS), steps = pairs + scaled(REPLACEMENTS);
        long[][] plain = new long[pairs][];
        Box[][] boxed = new Box[pairs][];
        Lcg random = new Lcg();
        for (int step = 0; step < steps; step++) {
            int place = step < pairs ? step : random.below(pairs);
            int length = random.size(MIN_LENGTH, DOUBLINGS);
            plain[place] = newNumbers(length, step);
            boxed[place] = newBoxes(length, step);
        }
        long checksum = 0;
        for (int i = 0; i < pairs; i++) {
            checksum = mixPair(checksum, plain[i], boxed[i]);
            clock.tick();
        }
        return checksum;
    }
}
