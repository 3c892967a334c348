//! The options page of the manual.

use super::table::FLAGS;

const INTRODUCTION: &str = "\
<!-- Generated from src/options by `make generate`. -->
# Options

`tn_heap_new` reads its argument and then `$TENURE_OPTIONS`, which a set-uid program ignores. Options are
separated by white space and quoted as in a shell, up to 64 KiB in all. Of an option given twice, the last
counts. A size is a whole number with an optional `k`, `m`, `g` or `t`, in either case.

An option that is unknown, malformed, out of range, in contradiction with another, or left without effect by
another fails `tn_heap_new`, and `tn_last_error()` names it. The environment may replace the host's collector
and tuning, which drops whatever tuning of the host's no longer applies. It may not loosen what the host said
about itself.

`-Xlog` has [a page of its own](log.md).
";

pub fn reference_page() -> String {
    let mut page = String::from(INTRODUCTION);
    for group in FLAGS.chunk_by(|a, b| a.group == b.group) {
        page +=
            &format!("\n## {}\n\n| Option | Default | Meaning |\n|---|---|---|\n", group[0].group);
        for flag in group {
            let range =
                flag.kind.range().map(|range| format!(" From {range}.")).unwrap_or_default();
            page += &format!(
                "| `{}` | {} | {}{range} |\n",
                flag.kind.usage(flag.name),
                flag.default,
                flag.doc
            );
        }
    }
    page
}
