import java.util.Arrays;

final class Documents extends Workload {
    private static final int OPEN_DOCUMENTS = 1000, REPLACEMENTS = 80_000;
    private static final int MAX_DEPTH = 3, MAX_CHILDREN = 8;

    /** A leaf's children are null. */
    private record Element(byte[] content, Element[] children, long id) {}

    private final Lcg random = new Lcg();

    private byte[] newText() {
        boolean isPassage = random.below(16) == 0;
        byte[] text = new byte[isPassage ? random.size(128, 6) : random.size(8, 4)];
        Arrays.fill(text, (byte) ('a' + random.below(26)));
        return text;
    }

    private Element newElement(int depth) {
        Element[] children = null;
        if (depth > 0) {
            children = new Element[1 + random.below(MAX_CHILDREN)];
            for (int i = 0; i < children.length; i++) children[i] = newElement(depth - 1);
        }
        return new Element(newText(), children, random.bits());
    }

    private static long mixElement(long checksum, Element tree) {
        int length = tree.content.length;
        checksum = mix(checksum, tree.id + length + tree.content[length - 1]);
        if (tree.children != null)
            for (Element child : tree.children) checksum = mixElement(checksum, child);
        return checksum;
    }

    @Override
    long run() {
        int count = scaled(OPEN_DOCUMENTS), steps = count + scaled(REPLACEMENTS);
        Element[] pool = new Element[count];
        for (int step = 0; step < steps; step++) {
            int place = step < count ? step : random.below(count);
            pool[place] = newElement(MAX_DEPTH);
            clock.tickEvery(8, step);
        }
        long checksum = 0;
        for (int i = 0; i < count; i++) {
            checksum = mixElement(checksum, pool[i]);
            clock.tickEvery(8, i);
        }
        return checksum;
    }
}
