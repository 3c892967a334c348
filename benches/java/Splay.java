import java.nio.charset.StandardCharsets;

/** Has a field for each child where C has an array of two, which in Java is another object. */
final class Splay extends Workload {
    private static final int TREE_SIZE = 8000, REPLACEMENTS = 160_000;
    private static final int PAYLOAD_DEPTH = 5, LEAF_NUMBERS = 10;

    /** Holds two payloads, or at depth 0 an int[] and a byte[]. */
    private record Payload(Object first, Object second) {}

    private static final class Node {
        final long key;
        final Payload value;
        Node less, greater;

        Node(long key, Payload value) {
            this.key = key;
            this.value = value;
        }
    }

    private final Lcg random = new Lcg();

    private static Payload newPayload(int depth, byte[] label) {
        if (depth > 0)
            return new Payload(newPayload(depth - 1, label), newPayload(depth - 1, label));
        int[] counting = new int[LEAF_NUMBERS];
        for (int i = 0; i < LEAF_NUMBERS; i++) counting[i] = i;
        return new Payload(counting, label.clone());
    }

    private static Node splay(Node root, long key) {
        Node lesser = null, nearestLesser = null, greater = null, nearestGreater = null;
        while (key != root.key) {
            if (key < root.key) {
                Node next = root.less;
                if (next != null && key < next.key) {
                    root.less = next.greater;
                    next.greater = root;
                    root = next;
                    next = root.less;
                }
                if (next == null) break;
                if (nearestGreater != null) nearestGreater.less = root;
                else greater = root;
                nearestGreater = root;
                root = next;
            } else {
                Node next = root.greater;
                if (next != null && key > next.key) {
                    root.greater = next.less;
                    next.less = root;
                    root = next;
                    next = root.greater;
                }
                if (next == null) break;
                if (nearestLesser != null) nearestLesser.greater = root;
                else lesser = root;
                nearestLesser = root;
                root = next;
            }
        }
        if (nearestLesser != null) {
            nearestLesser.greater = root.less;
            root.less = lesser;
        }
        if (nearestGreater != null) {
            nearestGreater.less = root.greater;
            root.greater = greater;
        }
        return root;
    }

    private Node insertRandom(Node root) {
        long key;
        do {
            key = random.bits();
            if (root != null) root = splay(root, key);
        } while (root != null && root.key == key);

        byte[] label = ("a leaf of the payload for key " + key).getBytes(StandardCharsets.US_ASCII);
        Node added = new Node(key, newPayload(PAYLOAD_DEPTH, label));
        if (root == null) return added;
        if (key > root.key) {
            added.less = root;
            added.greater = root.greater;
            root.greater = null;
        } else {
            added.greater = root;
            added.less = root.less;
            root.less = null;
        }
        return added;
    }

    private static Node removePredecessor(Node root) {
        if (root.less == null) return root.greater;
        root.less = splay(root.less, root.key).less;
        return root;
    }

    private static long sumPayload(Payload value, int depth) {
        if (depth > 0)
            return sumPayload((Payload) value.first, depth - 1)
                    + sumPayload((Payload) value.second, depth - 1);
        byte[] text = (byte[]) value.second;
        return ((int[]) value.first)[LEAF_NUMBERS - 1] + text[text.length - 1];
    }

    private long mixTree(long checksum, Node tree) {
        for (; tree != null; tree = tree.greater) {
            checksum = mix(mixTree(checksum, tree.less), tree.key);
            checksum = mix(checksum, sumPayload(tree.value, PAYLOAD_DEPTH));
            clock.tickEvery(16, tree.key);
        }
        return checksum;
    }

    @Override
    long run() {
        int size = scaled(TREE_SIZE), steps = size + scaled(REPLACEMENTS);
        Node root = null;
        for (int step = 0; step < steps; step++) {
            root = insertRandom(root);
            if (step >= size) root = removePredecessor(root);
            clock.tickEvery(16, step);
        }
        return mixTree(0, root);
    }
}
