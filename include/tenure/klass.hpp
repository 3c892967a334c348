// Klasses, derived from types on first use in each heap. Nothing here is for the host.
#ifndef TENURE_KLASS_HPP
#define TENURE_KLASS_HPP

#include <string>
#include <string_view>

#include "field.hpp"

namespace tn::detail {

template <class T>
std::string name_of() {
    // GCC writes "... [with T = name; ...]", and Clang "... [T = name]".
    std::string_view text = __PRETTY_FUNCTION__;
    text.remove_prefix(text.find("T = ") + 4);
    text.remove_suffix(1);
    return std::string(text.substr(0, text.find(';')));
}

/// Fills in all of a description but its name. Arrays specialise it.
template <class T>
struct layout {
    static const tn_klass *define(tn_heap *heap, tn_klass_desc desc) {
        return define(heap, desc, typename fields_so_far<T, void>::type{});
    }

    template <class... Tags>
    static const tn_klass *define(tn_heap *heap, tn_klass_desc desc, field_list<Tags...>) {
        const std::uint32_t offsets[] = {static_cast<std::uint32_t>(offset_of<Tags>())..., 0};
        const char *const labels[] = {Tags::label()..., nullptr};
        desc.size = sizeof(tn_header) + sizeof(T);
        desc.refs = offsets;
        desc.ref_names = labels;
        desc.ref_count = sizeof...(Tags);
        desc.immovable = !is_relocatable<T>;
        return tn_klass_new(heap, &desc);
    }
};

template <class T>
TN_SHARED_ thread_local klass_cache cache_for;
/// Its address stands for the type.
template <class T>
TN_SHARED_ char key_for;

template <class T>
const tn_klass *klass_in(heap_state &heap) {
    const std::lock_guard<std::mutex> locked(heap.klasses_lock);
    const tn_klass *&klass = heap.klasses[&key_for<T>];
    if (!klass) {
        const std::string name = name_of<T>();
        tn_klass_desc desc{};
        desc.name = name.c_str();
        klass = checked<out_of_memory>(layout<T>::define(heap.handle, desc));
    }
    return klass;
}

template <class T>
const tn_klass *klass_in(link &attached) {
    if (attached.mutator != current_mutator) return klass_in<T>(attached.heap);
    klass_cache &cache = cache_for<T>;
    if (cache.klass == &no_klass) {
        cache.klass = klass_in<T>(attached.heap);
        cache.next_filled = std::exchange(filled_caches, &cache);
    }
    return cache.klass;
}

}  // namespace tn::detail

#endif
