final class PersistentMap extends Workload {
    private static final int KEYS = 100_000, UPDATES = 1_000_000;
    private static final int SNAPSHOTS = 8, UPDATES_PER_SNAPSHOT = 4096;

    private record Node(Node left, int key, long value, Node right, int height) {}

    private static int height(Node tree) {
        return tree == null ? 0 : tree.height;
    }

    private static Node newNode(Node left, int key, long value, Node right) {
        return new Node(left, key, value, right, 1 + Math.max(height(left), height(right)));
    }

    private static Node join(Node left, Node entry, Node right) {
        return newNode(left, entry.key, entry.value, right);
    }

    private static Node balance(Node left, Node entry, Node right) {
        if (height(left) > height(right) + 1) {
            Node inner = left.right;
            if (height(left.left) >= height(inner))
                return join(left.left, left, join(inner, entry, right));
            return join(join(left.left, left, inner.left), inner, join(inner.right, entry, right));
        }
        if (height(right) > height(left) + 1) {
            Node inner = right.left;
            if (height(right.right) >= height(inner))
                return join(join(left, entry, inner), right, right.right);
            Node lower = join(left, entry, inner.left);
            return join(lower, inner, join(inner.right, right, right.right));
        }
        return join(left, entry, right);
    }

    private static Node put(Node tree, int key, long value) {
        if (tree == null) return newNode(null, key, value, null);
        if (key == tree.key) return newNode(tree.left, key, value, tree.right);
        if (key < tree.key) return balance(put(tree.left, key, value), tree, tree.right);
        return balance(tree.left, tree, put(tree.right, key, value));
    }

    private long mixMap(long checksum, Node tree) {
        for (; tree != null; tree = tree.right) {
            checksum = mix(mix(mixMap(checksum, tree.left), tree.key), tree.value);
            clock.tickEvery(2048, tree.key);
        }
        return checksum;
    }

    @Override
    long run() {
        Node current = null;
        Node[] snapshots = new Node[SNAPSHOTS];
        Lcg random = new Lcg();
        for (int i = 0, keys = scaled(KEYS), updates = scaled(UPDATES); i < updates; i++) {
            current = put(current, random.below(keys), i);
            if (i % UPDATES_PER_SNAPSHOT == 0)
                snapshots[i / UPDATES_PER_SNAPSHOT % SNAPSHOTS] = current;
            clock.tickEvery(128, i);
        }
        long checksum = mixMap(0, current);
        for (Node snapshot : snapshots) checksum = mixMap(checksum, snapshot);
        return checksum;
    }
}
