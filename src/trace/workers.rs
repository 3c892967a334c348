//! The helper threads, which start when a pause first has enough work for them.

use crate::error::without_unwinding;
use crate::mutator::in_pause;
use crate::object::ObjectRef;
use crate::os;
use crate::space::{Lab, REGION_SIZE, Space};
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};
use std::thread::JoinHandle;

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// What a worker keeps from one pause to the next.
#[derive(Default)]
pub(super) struct Scratch {
    /// Where it promotes objects to.
    pub old: Lab,
    /// For each region, the bytes that it has found live in place. Zero between collections.
    pub live_bytes: Vec<u32>,
}

/// A worker's hold on its `Scratch`.
pub(super) struct Desk<'a> {
    pub scratch: MutexGuard<'a, Scratch>,
    /// Where the entry of `live_bytes` for address 0 would be.
    origin: *mut u32,
}

impl<'a> Desk<'a> {
    pub fn new(mut scratch: MutexGuard<'a, Scratch>, space: &Space) -> Self {
        scratch.live_bytes.resize(space.committed().len() / REGION_SIZE, 0);
        let first_region = space.reserved().start / REGION_SIZE;
        Self { origin: scratch.live_bytes.as_mut_ptr().wrapping_sub(first_region), scratch }
    }

    /// A large object counts as its first region's worth.
    ///
    /// # Safety
    /// The object's memory must have been committed before `new`.
    #[inline(always)]
    pub unsafe fn count_live(&mut self, object: ObjectRef, size: usize) {
        // SAFETY: the caller's promise, and nothing resizes the table while this holds it.
        unsafe {
            *self.origin.wrapping_add(object.address() / REGION_SIZE) +=
                size.min(REGION_SIZE) as u32
        };
    }
}

#[derive(Default)]
struct Board {
    job: Option<Job<'static>>,
    /// Counts the jobs posted, so that a helper runs each at most once.
    posted: u64,
    busy: usize,
    /// Memory to fault in, so that the thread that first uses it need not wait.
    wanted_pages: Range<usize>,
    quit: bool,
}

#[derive(Default)]
struct Shared {
    board: Mutex<Board>,
    changed: Condvar,
    finished: Condvar,
}

pub struct Workers {
    /// How many there are, counting the thread that leads a pause. `None` follows the processors.
    requested: Option<usize>,
    parallel: bool,
    scratch: OnceLock<Box<[Mutex<Scratch>]>>,
    shared: Arc<Shared>,
    /// `None` until a pause has tried to start them.
    helpers: Mutex<Option<Vec<JoinHandle<()>>>>,
}

impl Workers {
    pub fn new(requested: Option<usize>) -> Self {
        Self {
            requested,
            parallel: true,
            scratch: OnceLock::new(),
            shared: Arc::default(),
            helpers: Mutex::default(),
        }
    }

    /// Whether the pause under way may use the helpers.
    pub fn set_parallel(&mut self, parallel: bool) {
        self.parallel = parallel;
    }

    pub(super) fn are_parallel(&self) -> bool {
        self.parallel && self.count() > 1
    }

    pub fn count(&self) -> usize {
        let by_processors = || os::cpu_count().min(8) + os::cpu_count().saturating_sub(8) * 5 / 8;
        self.requested.unwrap_or_else(by_processors)
    }

    pub fn started(&self) -> usize {
        self.helpers.lock().unwrap().as_ref().map_or(0, Vec::len)
    }

    /// # Safety
    /// Only in a forked child.
    pub unsafe fn forget_helpers(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            os::reset_in_child(&self.helpers, None);
            os::reset_in_child(&self.shared.board, Board::default());
        }
    }

    /// Has the helpers, once they exist, spend their idle time on the page faults of a growing heap.
    pub fn follow_growth(&self, space: &Space) {
        if self.started() != 0 && os::cpu_count() > 1 {
            space.on_growth.get_or_init(|| {
                let shared = self.shared.clone();
                Box::new(move |pages| {
                    let wanted = &mut shared.board.lock().unwrap().wanted_pages;
                    *wanted = wanted.start.max(pages.start)..pages.end;
                    shared.changed.notify_one();
                })
            });
        }
    }

    fn all_scratch(&self) -> &[Mutex<Scratch>] {
        self.scratch.get_or_init(|| (0..self.count()).map(|_| Mutex::default()).collect())
    }

    /// Worker `index`'s own state. The leader is worker 0.
    pub(super) fn scratch(&self, index: usize) -> MutexGuard<'_, Scratch> {
        self.all_scratch()[index].lock().unwrap()
    }

    pub(super) fn each_scratch(&self) -> impl Iterator<Item = MutexGuard<'_, Scratch>> {
        self.all_scratch().iter().map(|scratch| scratch.lock().unwrap())
    }

    /// Runs `lead` here, and `help` with its index on each helper that wakes before `lead` returns.
    /// So `lead` must be able to do all the work alone.
    pub(super) fn run(&self, help: Job, lead: impl FnOnce()) {
        self.helpers.lock().unwrap().get_or_insert_with(|| {
            let start = |index| {
                let shared = self.shared.clone();
                os::spawn_without_signals("tenure-gc", move || shared.serve(index)).ok()
            };
            (1..self.count()).map_while(start).collect()
        });
        let mut board = self.shared.board.lock().unwrap();
        // SAFETY: the job is taken down, and its helpers are waited for, before this returns.
        board.job = Some(unsafe { std::mem::transmute::<Job, Job<'static>>(help) });
        board.posted += 1;
        drop(board);
        self.shared.changed.notify_all();
        lead();
        let mut board = self.shared.board.lock().unwrap();
        board.job = None;
        drop(self.shared.finished.wait_while(board, |board| board.busy != 0));
    }
}

impl Shared {
    fn idle<'a>(&'a self, mut board: MutexGuard<'a, Board>) -> MutexGuard<'a, Board> {
        if board.wanted_pages.is_empty() {
            return self.changed.wait(board).unwrap();
        }
        let start = board.wanted_pages.start;
        board.wanted_pages.start += os::HUGE_PAGE;
        drop(board);
        os::populate(start..start + os::HUGE_PAGE);
        self.board.lock().unwrap()
    }

    fn serve(&self, index: usize) {
        let (mut board, mut seen) = (self.board.lock().unwrap(), 0);
        while !board.quit {
            let Some(job) = board.job.filter(|_| board.posted != seen) else {
                board = self.idle(board);
                continue;
            };
            seen = board.posted;
            board.busy += 1;
            drop(board);
            without_unwinding(|| in_pause(|| job(index)));
            board = self.board.lock().unwrap();
            board.busy -= 1;
            self.finished.notify_one();
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.shared.board.lock().unwrap().quit = true;
        self.shared.changed.notify_all();
        self.helpers
            .get_mut()
            .unwrap()
            .take()
            .into_iter()
            .flatten()
            .for_each(|helper| _ = helper.join());
    }
}
