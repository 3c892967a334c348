//! Runs the library's own code for three protocols in every order that loom can find. `build.rs`
//! lifts the code out, and each model supplies the threads and whatever the code refers to.
#![cfg(test)]
// The lifted code is linted where it lives, and a model or a mutant need not use all of it.
#![allow(
    unused,
    private_bounds,
    private_interfaces,
    clippy::all,
    clippy::undocumented_unsafe_blocks
)]

mod sync;

use std::process::Command;

macro_rules! protocol {
    ($model:ident, { $($code:item)* }) => {
        mod $model {
            include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", stringify!($model), ".rs"));
            $($code)*

            #[test]
            fn holds() {
                check();
            }
        }
    };
}

macro_rules! mutant {
    ($model:ident, $name:ident, $failure:literal, { $($code:item)* }) => {
        mod $name {
            include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", stringify!($model), ".rs"));
            $($code)*

            #[test]
            fn is_caught() {
                crate::expect_failure(concat!(stringify!($name), "::is_caught"), check, $failure);
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/protocols.rs"));

/// Runs `test` again in a process of its own, since a model that fails may abort while unwinding.
fn expect_failure(test: &str, check: fn(), failure: &str) {
    const IN_CHILD: &str = "TENURE_TEST_MUTANT";
    if std::env::var_os(IN_CHILD).is_some() {
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            std::process::exit(1);
        }));
        return check();
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.args([test, "--exact", "--nocapture"]).env(IN_CHILD, "").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains(failure), "expected {failure:?}, but got {message:?}");
}

/// Tries every order with up to `preemptions` forced switches, or `LOOM_MAX_PREEMPTIONS`.
fn explore(preemptions: usize, scenario: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(scenario);
}
