import java.io.File;
import java.util.TreeSet;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Prints what VisualVM's heap library finds in a dump, and the first instance of each class named. */
public class ReadDump {
    public static void main(String[] arguments) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(arguments[0]));
        var unrooted = new TreeSet<String>();
        for (JavaClass type : heap.getAllClasses()) {
            System.out.println("count " + type.getName() + " " + type.getInstancesCount());
            for (Instance instance : type.getInstances()) {
                if (instance.getNearestGCRootPointer() == null) unrooted.add(type.getName());
            }
        }
        System.out.println("unrooted " + unrooted);
        for (int i = 1; i < arguments.length; i++) {
            Instance instance = heap.getJavaClassByName(arguments[i]).getInstances().get(0);
            System.out.println("value " + describe(instance, 2));
            System.out.println("retains " + arguments[i] + " " + instance.getRetainedSize());
            System.out.print("path " + arguments[i]);
            while (!instance.isGCRoot()) {
                instance = instance.getNearestGCRootPointer();
                System.out.print(" <- " + instance.getJavaClass().getName());
            }
            System.out.println();
        }
    }

    static String describe(Instance instance, int depth) {
        if (instance == null) return "null";
        String name = instance.getJavaClass().getName();
        if (depth == 0) return name;
        if (instance instanceof PrimitiveArrayInstance array) return name + first(array.getValues());
        if (instance instanceof ObjectArrayInstance array) {
            return name + first(array.getValues()).stream().map(it -> describe(it, 0)).toList();
        }
        return name + first(instance.getFieldValues()).stream().map(field -> field.getField().getName() + "="
                + (field instanceof ObjectFieldValue object ? describe(object.getInstance(), depth - 1)
                                                            : field.getValue())).sorted().toList();
    }

    static <T> java.util.List<T> first(java.util.List<T> items) {
        return items.subList(0, Math.min(items.size(), 8));
    }
}
