final class BinaryTrees extends TreeWorkload {
    private static final int MIN_DEPTH = 4, MAX_DEPTH = 18;

    @Override
    Node newNode(Node left, Node right) {
        return new Node(left, right);
    }

    @Override
    long run() {
        int maxDepth = scaledDepth(MAX_DEPTH);
        long checksum = countNodes(buildBottomUp(maxDepth + 1));
        Node longLived = buildBottomUp(maxDepth);
        for (int depth = MIN_DEPTH; depth <= maxDepth; depth += 2) {
            int trees = 1 << (maxDepth - depth + MIN_DEPTH);
            long nodes = 0;
            for (int i = 0; i < trees; i++) {
                nodes += countNodes(buildBottomUp(depth));
                tickBetweenTrees(depth, i);
            }
            checksum = mix(checksum, nodes);
        }
        return mix(checksum, countNodes(longLived));
    }
}
