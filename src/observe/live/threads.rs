//! The thread dump: each mutator's state, and who is holding up a pause.

use crate::mutator::{Refusal, Suspension, ThreadState, World};
use crate::observe::text::{thread_label, thread_name};
use crate::os;

pub fn thread_dump(world: &World) -> String {
    let threads = world.thread_states();
    let mut text = String::new();
    for (number, &(thread, state)) in (1..).zip(&threads) {
        // The kernel's word for it follows the name, which may itself have a parenthesis.
        let status = os::thread_fact(thread, "stat");
        let is_asleep = status.rsplit_once(") ").is_some_and(|split| !split.1.starts_with('R'));
        let (doing, java_state) = match state {
            ThreadState::Running => ("running", "RUNNABLE"),
            ThreadState::HoldingUp => ("holding up a safepoint", "RUNNABLE"),
            ThreadState::Suspended(Suspension::Blocking) => ("in tn_call_blocking", "WAITING"),
            ThreadState::Suspended(Suspension::Waiting) => ("stopped at a safepoint", "BLOCKED"),
            ThreadState::Suspended(Suspension::Collecting) => ("collecting", "RUNNABLE"),
            ThreadState::Shared => ("made the shared mutator", "RUNNABLE"),
        };
        let name = thread_name(thread);
        text += &format!("\"{name}\" #{number} tid={thread} nid={thread:#x} {doing}\n");
        text += &format!("   java.lang.Thread.State: {java_state}\n");
        if is_asleep && matches!(state, ThreadState::Running | ThreadState::HoldingUp) {
            text += "\t- waiting in the kernel outside tn_call_blocking, so a pause waits for it\n";
        }
        text += "\n";
    }
    let late = threads.iter().filter(|thread| thread.1 == ThreadState::HoldingUp);
    let late: Vec<_> = late.map(|thread| thread_label(thread.0)).collect();
    match late.is_empty() {
        true => text + "No thread is holding up a safepoint.\n",
        false => text + &format!("A safepoint is waiting for {}.\n", late.join(", ")),
    }
}

pub fn explain(refusal: Refusal) -> String {
    match refusal {
        Refusal::NeverAttached => "no thread has attached to the heap yet".into(),
        Refusal::StillRunning(thread) => format!(
            "{} did not reach a safepoint: it must call tn_safepoint, or wait in tn_call_blocking",
            thread_label(thread)
        ),
        Refusal::Freed => "the host is freeing the heap".into(),
        Refusal::Busy => {
            "another pause has not ended; a thread dump shows what it waits for".into()
        }
        Refusal::SharedIsIdle => {
            "the host did not reach a safepoint: a shared mutator answers only while in use".into()
        }
    }
}
