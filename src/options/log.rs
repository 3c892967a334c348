//! What to log and where: `-Xlog`, and the classic switches that stand for it.

use super::value::Kind;
use super::{Given, M};
use crate::error::{Result, ensure};

const USAGE: &str = "write -Xlog:gc, -Xlog:gc*:file=<path>[:<decorators>[:filecount=<n>,filesize=<size>]] or -Xlog:disable";
const DEFAULT_ROTATION: Rotation = Rotation { count: 5, size: 20 * M };
pub(super) const FILE_COUNT: Kind = Kind::Count(0, 1000);
pub(super) const FILE_SIZE: Kind = Kind::Size(0, 1 << 40);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Off,
}

/// No line is a warning or an error.
const LEVELS: [(&str, Level); 6] = [
    ("trace", Level::Trace),
    ("debug", Level::Debug),
    ("info", Level::Info),
    ("warning", Level::Off),
    ("error", Level::Off),
    ("off", Level::Off),
];

macro_rules! topics {
    ($($topic:ident $tags:literal $level:ident,)*) => {
        /// A kind of line.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Topic { $($topic),* }
        const TOPICS: &[(&str, Level)] = &[$(($tags, Level::$level)),*];
    };
}

topics! {
    Gc "gc" Info,
    Init "gc,init" Info,
    Start "gc,start" Info,
    Phases "gc,phases" Info,
    Age "gc,age" Info,
    Heap "gc,heap" Info,
    HeapAtGc "gc,heap" Debug,
    Promotion "gc,promotion" Info,
    Metaspace "gc,metaspace" Info,
    Tlab "gc,tlab" Debug,
    Cpu "gc,cpu" Info,
    Latecomer "gc,safepoint" Info,
    Safepoint "safepoint" Info,
    Exit "gc,heap,exit" Info,
}

impl Topic {
    pub fn tags(self) -> &'static str {
        TOPICS[self as usize].0
    }

    pub fn level(self) -> &'static str {
        if TOPICS[self as usize].1 == Level::Debug { "debug" } else { "info" }
    }

    pub fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// In the order in which they are written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Decorator {
    Time,
    UtcTime,
    Uptime,
    TimeMillis,
    UptimeMillis,
    TimeNanos,
    UptimeNanos,
    Hostname,
    Pid,
    Tid,
    Level,
    Tags,
}

const DECORATORS: [(&str, &str, Decorator); 12] = [
    ("time", "t", Decorator::Time),
    ("utctime", "utc", Decorator::UtcTime),
    ("uptime", "u", Decorator::Uptime),
    ("timemillis", "tm", Decorator::TimeMillis),
    ("uptimemillis", "um", Decorator::UptimeMillis),
    ("timenanos", "tn", Decorator::TimeNanos),
    ("uptimenanos", "un", Decorator::UptimeNanos),
    ("hostname", "hn", Decorator::Hostname),
    ("pid", "p", Decorator::Pid),
    ("tid", "ti", Decorator::Tid),
    ("level", "l", Decorator::Level),
    ("tags", "tg", Decorator::Tags),
];

#[derive(Clone, PartialEq, Debug)]
pub enum Destination {
    Stdout,
    Stderr,
    /// A path that may have `%p` and `%t` in it.
    File(String),
}

/// With a count of 0 nothing is kept; with a size of 0, only the logs of earlier runs.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Rotation {
    pub count: usize,
    pub size: usize,
}

/// One `-Xlog` option.
#[derive(Debug)]
pub(super) struct LogRequest {
    /// The bits of the topics that it speaks of, and of those that it turns on.
    named: u32,
    topics: u32,
    destination: Destination,
    decorators: Option<Vec<Decorator>>,
    rotation: Option<Rotation>,
}

/// All that the options say about one destination.
#[derive(Debug)]
pub struct LogOutput {
    /// The bits of the topics that go there.
    pub topics: u32,
    pub destination: Destination,
    pub decorators: Vec<Decorator>,
    pub rotation: Rotation,
}

impl LogRequest {
    /// Reads what follows `-Xlog`.
    pub fn parse(text: &str) -> Result<Self> {
        ensure!(text.is_empty() || text.starts_with(':'), "malformed; {USAGE}");
        let mut quoted = false;
        let mut parts = text.split(|c| {
            quoted ^= c == '"';
            c == ':' && !quoted
        });
        let [_, selections, destination, decorators, options] =
            std::array::from_fn(|_| parts.next().unwrap_or_default());
        ensure!(parts.next().is_none(), "it has too many parts; {USAGE}");
        let destination = match destination {
            "" | "stdout" => Destination::Stdout,
            "stderr" => Destination::Stderr,
            path => {
                let path = path.strip_prefix("file=").unwrap_or(path).trim_matches('"');
                ensure!(!path.is_empty(), "the path is empty; {USAGE}");
                Destination::File(path.into())
            }
        };
        ensure!(
            options.is_empty() || matches!(destination, Destination::File(_)),
            "only a file can be rotated"
        );
        let mut request = Self {
            named: 0,
            topics: 0,
            destination,
            decorators: (!decorators.is_empty()).then(|| decorators_in(decorators)).transpose()?,
            rotation: (!options.is_empty()).then(|| rotation_in(options)).transpose()?,
        };
        let selections = if selections.is_empty() { "all" } else { selections };
        selections.split(',').try_for_each(|selection| request.select(selection))?;
        Ok(request)
    }

    /// Applies `tag[+tag...][*][=level]`.
    fn select(&mut self, selection: &str) -> Result<()> {
        let (pattern, level) = selection.split_once('=').unwrap_or((selection, "info"));
        let level = LEVELS.iter().find(|known| known.0.eq_ignore_ascii_case(level));
        let level = level.ok_or("the level must be trace, debug, info, warning, error or off")?.1;
        let (wanted, open) = match pattern.strip_suffix('*') {
            _ if pattern == "all" => (Vec::new(), true),
            stem => (stem.unwrap_or(pattern).split('+').collect(), stem.is_some()),
        };
        let (mut named, mut on) = (0, 0);
        for (index, &(tags, own_level)) in TOPICS.iter().enumerate() {
            let has = |tag: &&str| tags.split(',').any(|own| own.eq_ignore_ascii_case(tag));
            if wanted.iter().all(has) && (open || wanted.len() == tags.split(',').count()) {
                named |= 1 << index;
                on |= u32::from(own_level >= level) << index;
            }
        }
        if on == 0 && level != Level::Off {
            ensure!(named == 0, "'{pattern:.64}' has lines only at the debug level: add =debug");
            let mut known: Vec<_> = TOPICS.iter().map(|topic| topic.0.replace(',', "+")).collect();
            known.dedup();
            return Err(format!("no line is tagged so; {USAGE}. The tags: {}", known.join(", ")));
        }
        self.named |= named;
        self.topics = self.topics & !named | on;
        Ok(())
    }

    /// What the classic switches ask for, if anything.
    fn classic(given: &Given) -> Option<Self> {
        let on = |switch: Option<bool>| switch == Some(true);
        let to_file = given.log_file.is_some();
        let selections = [
            (given.print_gc.unwrap_or(to_file), "gc"),
            (on(given.print_details), "gc*"),
            (on(given.print_tenuring), "gc+age"),
            (on(given.print_heap), "gc+heap=debug"),
            (on(given.print_tlab), "gc+tlab=debug"),
            (on(given.print_stopped_time), "safepoint"),
        ];
        let rotation = Rotation {
            count: given.log_files.unwrap_or(DEFAULT_ROTATION.count),
            size: given.log_file_size.unwrap_or(DEFAULT_ROTATION.size),
        };
        let mut request = Self {
            named: 0,
            topics: 0,
            destination: given.log_file.clone().map_or(Destination::Stdout, Destination::File),
            decorators: None,
            rotation: Some(if on(given.rotate_log) { rotation } else { Rotation::NONE }),
        };
        for (_, selection) in selections.iter().filter(|row| row.0) {
            request.select(selection).expect("it is in the table");
        }
        // The classic switches only add.
        (request.topics != 0).then_some(Self { named: request.topics, ..request })
    }
}

impl Rotation {
    const NONE: Self = Self { count: 0, size: 0 };
}

fn decorators_in(list: &str) -> Result<Vec<Decorator>> {
    let find = |name: &str| {
        let found = DECORATORS.iter().find(|known| name == known.0 || name == known.1);
        found.map(|known| known.2).ok_or_else(|| {
            let known = DECORATORS.map(|known| known.0).join(", ");
            format!("'{name:.64}' is not a decorator: choose none, or from {known}")
        })
    };
    let mut decorators: Vec<_> =
        list.split(',').filter(|_| list != "none").map(find).collect::<Result<_>>()?;
    decorators.sort();
    decorators.dedup();
    Ok(decorators)
}

fn rotation_in(list: &str) -> Result<Rotation> {
    list.split(',').try_fold(DEFAULT_ROTATION, |rotation, option| match option.split_once('=') {
        Some(("filecount", count)) => Ok(Rotation { count: FILE_COUNT.parse(count)?, ..rotation }),
        Some(("filesize", size)) => Ok(Rotation { size: FILE_SIZE.parse(size)?, ..rotation }),
        _ => Err(format!("'{option:.64}' is neither filecount=<n> nor filesize=<size>")),
    })
}

/// Joins the requests for each destination, the later over the earlier.
pub(super) fn outputs(given: &Given, requests: Vec<LogRequest>) -> Result<Vec<LogOutput>> {
    let stamps = [
        given.print_date_stamps.unwrap_or(false).then_some(Decorator::Time),
        given.print_time_stamps.unwrap_or(true).then_some(Decorator::Uptime),
    ];
    let decorators = stamps.into_iter().flatten().chain([Decorator::Level, Decorator::Tags]);
    let mut outputs = Vec::<LogOutput>::new();
    for request in LogRequest::classic(given).into_iter().chain(requests) {
        let known = outputs.iter().position(|output| output.destination == request.destination);
        let mut output = known.map(|index| outputs.remove(index)).unwrap_or_else(|| LogOutput {
            topics: 0,
            destination: request.destination,
            decorators: decorators.clone().collect(),
            rotation: DEFAULT_ROTATION,
        });
        output.topics = output.topics & !request.named | request.topics;
        output.decorators = request.decorators.unwrap_or(output.decorators);
        output.rotation = request.rotation.unwrap_or(output.rotation);
        outputs.push(output);
    }
    outputs.retain(|output| output.topics != 0);

    let (rotates, logs) = (given.rotate_log == Some(true), !outputs.is_empty());
    let any_log = "a log, such as -verbose:gc";
    for (name, is_given, needs, has) in [
        ("UseGCLogFileRotation", rotates, "-Xloggc:<path>", given.log_file.is_some()),
        ("NumberOfGCLogFiles", given.log_files.is_some(), "-XX:+UseGCLogFileRotation", rotates),
        ("GCLogFileSize", given.log_file_size.is_some(), "-XX:+UseGCLogFileRotation", rotates),
        ("PrintGCDateStamps", given.print_date_stamps == Some(true), any_log, logs),
        ("PrintGCTimeStamps", given.print_time_stamps == Some(true), any_log, logs),
        ("PrintGCCause", given.print_cause == Some(true), any_log, logs),
    ] {
        ensure!(!is_given || has, "option {name} would have no effect without {needs}");
    }
    Ok(outputs)
}
