/* Complete binary trees of the includer's `node`, which has `left` and `right`. */

LAYOUT(node, offsetof(node, left), offsetof(node, right));

/* The clock is read once for each subtree of this depth. */
enum { TICK_DEPTH = 12, TICK_NODES = (2 << TICK_DEPTH) - 1 };

/* Ticks in a loop over trees that may be too small to tick by themselves. */
static void tick_between_trees(int depth, size_t trees_built) {
    tick_every(1 << TICK_DEPTH, trees_built << depth);
}

static node *build_bottom_up(mutator *self, int depth) {
    if (depth == 0) return NEW(self, node);
    if (depth == TICK_DEPTH) tick();
    node *left = build_bottom_up(self, depth - 1);
    node *right = build_bottom_up(self, depth - 1);
    node *parent = NEW(self, node);
    parent->left = left;
    parent->right = right;
    return parent;
}

static size_t count_nodes(const node *tree) {
    if (!tree->left) return 1;
    size_t count = 1 + count_nodes(tree->left) + count_nodes(tree->right);
    if (count == TICK_NODES) tick();
    return count;
}

static void free_tree(node *tree) {
    if (tree->left) {
        free_tree(tree->left);
        free_tree(tree->right);
    }
    FREE(tree);
}
