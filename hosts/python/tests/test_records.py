import copy
import math
import random
from typing import ClassVar

import tenure
from fixtures import STRESSED, HeapTest, scaled


class Fields(HeapTest):
    def test_start_as_zero(self):
        node = self.Node()
        values = (node.id, node.weight, node.name, node.data, node.next)
        self.assertEqual(values, (0, 0.0, "", b"", None))

    def test_keep_their_values(self):
        for field, values in {
            "id": [-1, 2**63 - 1, -(2**63), True],
            "weight": [-1.0, math.inf, 5e-324, 3],
            "name": ["a\0b", "é😀", "\ud800", "\ud83d\ude00", "x" * 99_999, ""],
            "data": [b"\0\xff", bytearray(b"a"), memoryview(b"abcd")[::2], b""],
        }.items():
            for value in values:
                node = self.Node()
                setattr(node, field, value)
                self.shake()
                self.assertEqual(getattr(node, field), value)

    def test_records_of_a_class_do_not_share_numbers(self):
        weights = [0.0, -0.0, 1.5, 1.5, math.nan, 0.0]
        nodes = [self.Node(1000 + i // 2, each) for i, each in enumerate(weights)]
        for i, node in enumerate(nodes):
            self.assertEqual(repr(node.weight), repr(weights[i]))
            held = node.id
            node.id += 1
            self.assertEqual((held, node.id), (1000 + i // 2, 1001 + i // 2))

    def test_a_refused_value_changes_nothing(self):
        node = self.Node(1, 2.0, "three", b"four", self.Node())
        before = repr(node)
        with tenure.Heap() as other:
            for field, value, error in [
                ("id", 2**63, OverflowError),
                ("id", -(2**63) - 1, OverflowError),
                ("id", 1.0, TypeError),
                ("id", None, TypeError),
                ("weight", "1", TypeError),
                ("weight", 10**400, OverflowError),
                ("name", b"", TypeError),
                ("name", None, TypeError),
                ("data", "", TypeError),
                ("data", 3, TypeError),
                ("next", [], TypeError),
                ("next", self.Node, TypeError),
                ("next", other.bytearray(1), ValueError),
                ("colour", 1, AttributeError),
            ]:
                self.assertRaises(error, setattr, node, field, value)
        self.assertRaises(AttributeError, delattr, node, "id")
        self.assertEqual(repr(node), before)

    def test_wrong_arguments(self):
        self.assertRaisesRegex(TypeError, "5 fields", self.Node, *range(6))
        self.assertRaisesRegex(TypeError, "no field 'colour'", self.Node, colour=1)
        self.assertRaisesRegex(TypeError, "two values for 'id'", self.Node, 1, id=1)

    def test_many_fields_and_names_made_at_run_time(self):
        values = {f"field{i}": str(i) for i in range(5000)}
        wide = self.heap.define("Wide", dict.fromkeys(values, str))
        given = {f"field{i}": str(i) for i in range(0, 5000, 111)}
        record = wide(**given)
        self.shake()
        for name in values:
            self.assertEqual(getattr(record, name), given.get(name, ""))

    def test_an_old_record_keeps_a_young_one(self):
        old = self.Node()
        self.heap.collect()
        old.next, old.name = self.chain(3), "young"
        self.shake()
        self.assert_chain(old.next, 3)
        self.assertEqual(old.name, "young")

    def test_a_random_graph_matches_its_model(self):
        chance, size = random.Random(1), scaled(2000)
        table = self.heap.array(self.Node, [self.Node() for _ in range(size)])
        model = [{"id": 0, "name": "", "next": None} for _ in range(size)]
        for step in range(10 * size):
            a, b = chance.randrange(size), chance.randrange(size)
            if chance.random() < 0.5:
                table[a] = self.Node(step, next=table[b])
                model[a] = {"id": step, "name": "", "next": model[b]}
            else:
                table[a].next, model[a]["next"] = table[b], model[b]
                table[b].name = model[b]["name"] = str(step)
            if step % size == 0:
                self.heap.collect(young=step % (3 * size) != 0)
        for node, twin in zip(table, model, strict=True):
            for _ in range(4):
                if twin:
                    self.assertEqual((node.id, node.name), (twin["id"], twin["name"]))
                    node, twin = node.next, twin["next"]


class Identity(HeapTest):
    def test_an_object_has_one_proxy_and_one_hash(self):
        owner = self.Node(next=self.Node())
        hashed = hash(owner.next)
        self.shake()
        self.assertEqual(hash(owner.next), hashed)
        members = {owner.next}
        self.shake()
        self.assertIs(owner.next, owner.next)
        self.assertIn(owner.next, members)
        self.assertNotEqual(owner.next, self.Node())

    def test_more_proxies_than_the_header_can_name(self):
        nodes = [self.Node(id) for id in range(200 if STRESSED else 140_000)]
        table = self.heap.array(self.Node, nodes)
        kept = nodes[::2]
        del nodes
        self.shake()
        again = list(table)
        self.assertTrue(all(a is b for a, b in zip(kept, again[::2], strict=True)))
        self.assertEqual([node.id for node in again], list(range(len(table))))

    def test_objects_come_back_as_their_own_classes(self):
        classes = [self.heap.define(f"C{i}", {}) for i in range(100)]
        table = self.heap.array(tenure.Object, (each() for each in classes))
        self.assertEqual([type(each) for each in table], classes)


class Classes(HeapTest):
    def test_the_decorator(self):
        @self.heap.record
        class Tree(tenure.Record):
            """A tree."""

            LEAF: ClassVar[int] = 1
            size: "int" = 1
            label: str = "leaf"
            left: "Tree | None" = None
            others: "tenure.Array[Later] | None" = None  # noqa: F821

            @property
            def double(self):
                return 2 * self.size

            def __len__(self):
                return self.size

        tree = Tree(3, left=Tree())
        self.assertEqual((tree.double, len(tree.left), Tree.LEAF), (6, 1, 1))
        self.assertEqual((Tree.__doc__, Tree.__module__), ("A tree.", __name__))
        self.assertIn(
            "Tree(size=3, label='leaf', left=<Tree>, others=None)", repr(tree)
        )
        match tree:
            case Tree(size, "leaf", Tree(1)):
                self.assertEqual(size, 3)
            case _:
                self.fail()

    def test_refused_definitions(self):
        for annotation in (list, object, int | None, "list[int]", 3):
            self.assertRaises(TypeError, self.heap.define, "T", {"x": annotation})
        for name in ("", "a b", "a\0", "__class__"):
            self.assertRaises(ValueError, self.heap.define, "T", {name: int})
        for bases, members in [
            ((), {}),
            ((tenure.Record,), {"__init__": print}),
            ((tenure.Record,), {"__annotations__": {"x": int}, "x": "1"}),
        ]:
            self.assertRaises(TypeError, self.heap.record, type("T", bases, members))

    def test_only_a_heap_makes_objects(self):
        class Mixin:
            pass

        for base in (tenure.Object, tenure.Record):
            for each in (base, type("T", (base,), {}), type("T", (Mixin, base), {})):
                self.assertRaises(TypeError, each)
                self.assertRaises(TypeError, object.__new__, each)
        for each in (self.Node, tenure.Array, tenure.Weak):
            self.assertRaises(TypeError, object.__new__, each)
            self.assertRaises(TypeError, type, "T", (each,), {})
        self.assertRaises(TypeError, copy.copy, self.Node())

    def test_changing_a_class_reaches_no_other_fields(self):
        small = self.heap.define("Small", {})()
        small.__class__ = self.Node
        self.assertRaises(TypeError, getattr, small, "next")
        self.assertRaises(TypeError, setattr, small, "id", 1)
