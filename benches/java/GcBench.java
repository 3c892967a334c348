import java.util.function.IntFunction;

final class GcBench extends TreeWorkload {
    private static final int ROUNDS = 5, MIN_DEPTH = 4, MAX_DEPTH = 16, ARRAY_LENGTH = 500_000;

    private static final class PaddedNode extends Node {
        int firstPadding, secondPadding;

        PaddedNode(Node left, Node right) {
            super(left, right);
        }
    }

    @Override
    Node newNode(Node left, Node right) {
        return new PaddedNode(left, right);
    }

    private static long nodesAtDepth(int depth) {
        return (2L << depth) - 1;
    }

    private void growChildren(Node parent, int depth) {
        if (depth == 0) return;
        if (depth == TICK_DEPTH) clock.tick();
        parent.left = newNode(null, null);
        parent.right = newNode(null, null);
        growChildren(parent.left, depth - 1);
        growChildren(parent.right, depth - 1);
    }

    private Node buildTopDown(int depth) {
        Node root = newNode(null, null);
        growChildren(root, depth);
        return root;
    }

    private void buildAndDrop(IntFunction<Node> build, int depth, long nodes) {
        long trees = nodes / nodesAtDepth(depth);
        for (long i = 0; i < trees; i++) {
            build.apply(depth);
            tickBetweenTrees(depth, i);
        }
    }

    private long runRound() {
        int maxDepth = scaledDepth(MAX_DEPTH), stretchDepth = maxDepth + 2;
        buildBottomUp(stretchDepth);

        Node longLived = buildTopDown(maxDepth);
        double[] array = new double[scaled(ARRAY_LENGTH)];
        int filled = array.length / 2;
        for (int i = 0; i < filled; i++) {
            array[i] = 1.0 / (i + 1);
            clock.tickEvery(16384, i);
        }

        for (int depth = MIN_DEPTH; depth <= maxDepth; depth += 2) {
            buildAndDrop(this::buildTopDown, depth, 2 * nodesAtDepth(stretchDepth));
            buildAndDrop(this::buildBottomUp, depth, 2 * nodesAtDepth(stretchDepth));
        }

        long checksum = countNodes(longLived);
        for (int i = 0; i < filled; i += 1000) checksum = mix(checksum, (long) (array[i] * 1e15));
        return checksum;
    }

    @Override
    long run() {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) checksum = mix(checksum, runRound());
        return checksum;
    }
}
