//! The log's lines, in HotSpot's unified format.

mod file;
mod output;

use super::Stats;
use super::event::{concurrent_name, is_cycle_pause, kind_name, starts_cycle};
use super::observers::{Facts, Report};
use super::summary::{generation_names, summary};
use super::text::{millis, printable, thread_label};
use crate::collector::Request;
use crate::error::Result;
use crate::mutator::Pause;
use crate::options::{CollectorKind, Topic};
use crate::os;
use output::Outputs;
use std::ffi::CStr;
use std::time::Duration;

/// A thread that takes this long to stop is named.
const SLOW_STOP: Duration = Duration::from_millis(1);

/// Formats a line only if some output wants it.
macro_rules! say {
    ($log:ident, $facts:ident, $topic:ident, $($message:tt)+) => {
        if $log.outputs.want(Topic::$topic) {
            $log.outputs.add($facts, Topic::$topic, &format!($($message)+));
        }
    };
}

pub(super) struct Log {
    outputs: Outputs,
    /// The id of the pause that started the last cycle.
    cycle_id: u64,
    cpu_at_start: [Duration; 2],
    /// When the last pause ended, since the heap was created.
    last_end: Duration,
    /// The refills and shared allocations that have been reported.
    tlab_counts: [u64; 2],
}

fn pause_title(facts: &Facts, request: &Request, cause: &CStr) -> String {
    let kind = kind_name(request).to_string_lossy();
    match is_cycle_pause(request) || facts.options.given.print_cause == Some(false) {
        true => format!("Pause {kind}"),
        false => format!("Pause {kind} ({})", cause.to_string_lossy()),
    }
}

impl Log {
    pub fn open(facts: &Facts, first: &Stats) -> Result<Self> {
        let mut log = Self {
            outputs: Outputs::open(facts)?,
            cycle_id: 0,
            cpu_at_start: Default::default(),
            last_end: Duration::ZERO,
            tlab_counts: [0; 2],
        };
        match facts.options.collector {
            CollectorKind::ConcMarkSweep => say!(log, facts, Gc, "Using Concurrent Mark Sweep"),
            other => say!(log, facts, Gc, "Using {other:?}"),
        }
        say!(log, facts, Init, "Version: Tenure {}", env!("CARGO_PKG_VERSION"));
        say!(log, facts, Init, "CPUs: {} available", os::cpu_count());
        say!(log, facts, Init, "Memory: {}M", os::memory_limit() >> 20);
        say!(log, facts, Init, "Heap Initial Capacity: {}M", first.capacity >> 20);
        say!(log, facts, Init, "Heap Max Capacity: {}M", first.max_capacity >> 20);
        say!(log, facts, Init, "Options: {}", printable(&facts.options.command_line()));
        log.outputs.flush();
        Ok(log)
    }

    /// These lines are written at once, so that a collection that never ends has left its name.
    pub fn begin(
        &mut self,
        facts: &Facts,
        pause: &Pause,
        request: &Request,
        cause: &CStr,
        before: &Stats,
    ) {
        let id = before.collections();
        say!(self, facts, Start, "GC({id}) {}", pause_title(facts, request, cause));
        let waited = pause.time_to_stop.get();
        if let Some(thread) = pause.latecomer.filter(|_| waited >= SLOW_STOP) {
            let waited = millis(waited);
            say!(self, facts, Latecomer, "GC({id}) Waited {waited} for {}", thread_label(thread));
        }
        self.heap_at_gc(facts, id, "before", before);
        let counts = [before.tlab_refills, before.shared_allocations];
        let [refills, shared] = [0, 1].map(|which| counts[which] - self.tlab_counts[which]);
        self.tlab_counts = counts;
        let threads = pause.thread_count();
        say!(
            self,
            facts,
            Tlab,
            "GC({id}) TLAB totals: thrds: {threads}  refills: {refills} slow allocs: {shared}"
        );
        self.outputs.flush();
        if self.outputs.want(Topic::Cpu) {
            self.cpu_at_start = os::cpu_times();
        }
    }

    pub fn end(&mut self, facts: &Facts, report: &Report) {
        let Report { event, before, after, .. } = report;
        let (id, cycle) = (event.id, self.cycle_id);
        for &(phase, time) in &event.outcome.ended_phases {
            say!(
                self,
                facts,
                Gc,
                "GC({cycle}) Concurrent {} {}",
                concurrent_name(phase),
                millis(time)
            );
        }
        if starts_cycle(&event.request) {
            self.cycle_id = id;
        }
        for &(name, time) in &report.phases {
            say!(self, facts, Phases, "GC({id})   {}: {}", name.to_string_lossy(), millis(time));
        }
        self.ages(facts, report);
        self.generations(facts, report);
        self.heap_at_gc(facts, id, "after", after);
        let title = || pause_title(facts, &event.request, report.cause);
        let [from, to, capacity] = [before.used, after.used, after.capacity].map(|size| size >> 20);
        say!(
            self,
            facts,
            Gc,
            "GC({id}) {} {from}M->{to}M({capacity}M) {}",
            title(),
            millis(event.duration)
        );
        if self.outputs.want(Topic::Cpu) {
            let (now, real) = (os::cpu_times(), event.duration.as_secs_f64());
            let [user, system] =
                [0, 1].map(|mode| now[mode].saturating_sub(self.cpu_at_start[mode]).as_secs_f64());
            say!(self, facts, Cpu, "GC({id}) User={user:.2}s Sys={system:.2}s Real={real:.2}s");
        }
        self.safepoint(
            facts,
            kind_name(&event.request),
            report.start,
            report.phases[0].1,
            event.duration,
        );
    }

    /// Ends the lines of any pause, whether or not it collected.
    pub fn safepoint(
        &mut self,
        facts: &Facts,
        name: &CStr,
        start: Duration,
        reaching: Duration,
        total: Duration,
    ) {
        let since = start.saturating_sub(std::mem::replace(&mut self.last_end, start + total));
        let [since, reaching, at, total] =
            [since, reaching, total - reaching, total].map(|time| time.as_nanos());
        say!(
            self,
            facts,
            Safepoint,
            "Safepoint {name:?}, Time since last: {since} ns, Reaching safepoint: {reaching} ns, \
             Cleanup: 0 ns, At safepoint: {at} ns, Total: {total} ns"
        );
        self.outputs.flush();
    }

    pub fn close(&mut self, facts: &Facts, summary: &str) {
        say!(self, facts, Exit, "Heap");
        summary.lines().for_each(|line| say!(self, facts, Exit, "{line}"));
        self.outputs.flush();
    }

    fn ages(&mut self, facts: &Facts, report: &Report) {
        let Some(survivors) = report.survivors else { return };
        let (id, most) = (report.event.id, facts.max_tenuring_threshold);
        let (desired, threshold) =
            (facts.desired_survivor_size(report.after), report.after.tenuring_threshold);
        say!(
            self,
            facts,
            Age,
            "GC({id}) Desired survivor size {desired} bytes, new threshold {threshold} (max threshold {most})"
        );
        say!(
            self,
            facts,
            Age,
            "GC({id}) Age table with threshold {threshold} (max threshold {most})"
        );
        let mut total = 0;
        for (age, bytes) in (1..).zip(survivors).filter(|row| row.1 != 0) {
            total += bytes;
            say!(self, facts, Age, "GC({id}) - age {age:3}: {bytes:10} bytes, {total:10} total");
        }
    }

    fn generations(&mut self, facts: &Facts, report: &Report) {
        let (id, both) = (report.event.id, [report.before, report.after]);
        let change = |sizes: fn(&Stats) -> [u64; 2]| {
            let text = |[used, capacity]: [u64; 2]| format!("{}K({}K)", used >> 10, capacity >> 10);
            both.map(sizes).map(text).join("->")
        };
        let [young, old] = generation_names(facts.options.collector);
        say!(
            self,
            facts,
            Heap,
            "GC({id}) {young}: {} Eden: {} From: {}",
            change(Stats::young),
            change(Stats::eden),
            change(Stats::survivor)
        );
        say!(self, facts, Heap, "GC({id}) {old}: {}", change(Stats::old));
        if report.before.external + report.after.external != 0 {
            let [from, to] = both.map(|stats| stats.external >> 10);
            say!(self, facts, Heap, "GC({id}) External: {from}K->{to}K");
        }
        let promoted = report.event.outcome.promoted >> 10;
        say!(self, facts, Promotion, "GC({id}) Promoted: {promoted}K");
        say!(
            self,
            facts,
            Metaspace,
            "GC({id}) Metaspace: {}",
            change(|stats| [stats.metaspace_used; 2])
        );
    }

    fn heap_at_gc(&mut self, facts: &Facts, id: u64, when: &str, stats: &Stats) {
        if self.outputs.want(Topic::HeapAtGc) {
            let (all, full) = (stats.collections(), stats.full_collections);
            say!(self, facts, HeapAtGc, "GC({id}) Heap {when} GC invocations={all} (full {full}):");
            for line in summary(facts.options.collector, stats).lines() {
                say!(self, facts, HeapAtGc, "GC({id}) {line}");
            }
        }
    }
}
