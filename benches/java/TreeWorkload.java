/** Complete binary trees, as in tree.h. */
abstract class TreeWorkload extends Workload {
    static final int TICK_DEPTH = 12, TICK_NODES = (2 << TICK_DEPTH) - 1;

    static class Node {
        Node left, right;

        Node(Node left, Node right) {
            this.left = left;
            this.right = right;
        }
    }

    /** A process loads one subclass, so the JIT inlines this. */
    abstract Node newNode(Node left, Node right);

    final void tickBetweenTrees(int depth, long treesBuilt) {
        clock.tickEvery(1 << TICK_DEPTH, treesBuilt << depth);
    }

    final Node buildBottomUp(int depth) {
        if (depth == 0) return newNode(null, null);
        if (depth == TICK_DEPTH) clock.tick();
        return newNode(buildBottomUp(depth - 1), buildBottomUp(depth - 1));
    }

    final long countNodes(Node tree) {
        if (tree.left == null) return 1;
        long count = 1 + countNodes(tree.left) + countNodes(tree.right);
        if (count == TICK_NODES) clock.tick();
        return count;
    }
}
