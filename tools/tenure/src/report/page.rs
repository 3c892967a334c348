//! The HTML. Maud escapes all of it but the style sheet and the charts, which hold no log's text.

use super::charts;
use super::figures::{Figures, Point, sum};
use super::findings::{Check, Verdict};
use crate::log::{Kind, Log, Run, Total, Totals};
use crate::units::{bytes, count, counted, duration, percent};
use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use plotters::style::RGBColor;

/// How every page starts.
pub const SIGNATURE: &str = "<!DOCTYPE html><!-- tenure report -->";
/// In a table. The rest are added up in one more.
const MOST_ROWS: usize = 40;

pub fn render(title: &str, log: &Log, figures: &Figures, checks: &[Check]) -> Result<String> {
    let run = &log.run;
    let kinds: Vec<_> = Kind::ALL
        .into_iter()
        .filter(|kind| figures.by_cause.keys().any(|(present, _)| present == kind))
        .map(|kind| (kind_name(kind), charts::colour(kind)))
        .collect();
    let mut heap_key = vec![
        ("Capacity", charts::CAPACITY),
        ("Before a pause", charts::BEFORE),
        ("After", charts::USED),
    ];
    if !figures.live.is_empty() {
        heap_key.push(("After old space is collected", charts::LIVE));
    }
    let mut rate_key = vec![("Allocated", charts::USED)];
    if !figures.promoted.is_empty() {
        rate_key.push(("Promoted", charts::PROMOTED));
    }
    let pauses_title = match run.pauses.len() {
        ..=charts::SLICES => "Pauses".into(),
        _ => format!(
            "Pauses: the longest in each {}",
            duration(run.seconds() / charts::SLICES as f64)
        ),
    };
    let page = html! {
        (PreEscaped(SIGNATURE))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) " · Tenure report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { h1 { (title) } p { (summary(log)) } }
                (headline(run, figures))
                (findings(checks))
                (chart("Heap", &heap_key, charts::heap(run, figures)?))
                (chart(&pauses_title, &kinds, charts::pauses(run, figures)?))
                div.pair {
                    (chart("Pauses by length", &kinds, charts::distribution(run, figures)?))
                    (chart("Rates", &rate_key, charts::rates(run, figures)?))
                }
                (table("Time by cause", &figures.by_cause, |_, name| name.into()))
                (table("Time by phase", &run.phases, |kind, name| format!("{}: {name}", kind_name(kind))))
                (table("Concurrent phases", &run.concurrent_phases, |_, name| name.into()))
            }
        }
    };
    Ok(page.into_string())
}

fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Young => "Young",
        Kind::Mixed => "Mixed",
        Kind::Cycle => "Cycle",
        Kind::Full => "Full",
    }
}

pub fn summary(log: &Log) -> String {
    let run = &log.run;
    let mut text = format!("{} in {}", counted(run.pauses.len(), "pause"), duration(run.seconds()));
    match &run.collector {
        Some(collector) => text += &format!(" on the {collector} collector."),
        None => text += ". The log's start is missing.",
    }
    if log.files > 1 {
        text += &format!(" Joined from {} rotated files.", count(log.files));
    }
    if log.earlier_runs > 0 {
        text += &format!(" Leaves out {} in the log.", counted(log.earlier_runs, "earlier run"));
    }
    text
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).min(1.0) } else { 0.0 }
}

fn headline(run: &Run, figures: &Figures) -> Markup {
    let rate = |amounts: &[Point]| match amounts.last() {
        Some((time, _)) if *time > run.start => {
            format!("{}/s", bytes(sum(amounts) / (time - run.start)))
        }
        _ => "unknown".into(),
    };
    let peak = run.pauses.iter().map(|pause| pause.heap.before).fold(0.0, f64::max);
    let tiles = [
        ("Time in pauses", percent(share(figures.pauses.seconds, run.seconds()))),
        ("Median pause", duration(figures.percentile(50))),
        ("99th percentile", duration(figures.percentile(99))),
        ("Longest pause", duration(figures.pauses.longest)),
        ("Peak heap", bytes(peak)),
        ("Allocation", rate(&figures.allocated)),
        ("Promotion", rate(&figures.promoted)),
    ];
    html! { dl.tiles { @for (name, value) in tiles { div { dt { (name) } dd { (value) } } } } }
}

fn with_code(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn findings(checks: &[Check]) -> Markup {
    html! {
        section {
            h2 { "Findings" }
            @for Check { fault, verdict } in checks {
                @if let Verdict::Found { evidence, advice } = verdict {
                    article.finding { h3 { (fault) } p { (evidence) } p { (with_code(advice)) } }
                }
            }
            ul.checks {
                @for Check { fault, verdict } in checks {
                    @match verdict {
                        Verdict::Found { .. } => {},
                        Verdict::Clear => li.clear { "No " (fault.to_lowercase()) },
                        Verdict::Unchecked(reason) => li { (fault) ": " (with_code(reason)) },
                    }
                }
            }
        }
    }
}

fn background(RGBColor(red, green, blue): RGBColor) -> String {
    format!("background:#{red:02x}{green:02x}{blue:02x}")
}

fn chart(title: &str, key: &[(&str, RGBColor)], svg: String) -> Markup {
    html! {
        section {
            div.heading {
                h2 { (title) }
                ul.key { @for (name, colour) in key { li { i style=(background(*colour)) {} (name) } } }
            }
            div role="img" aria-label=(title) { (PreEscaped(svg)) }
        }
    }
}

fn table(title: &str, totals: &Totals, label: fn(Kind, &str) -> String) -> Markup {
    let mut rows: Vec<(String, RGBColor, Total)> = totals
        .iter()
        .map(|((kind, name), total)| (label(*kind, name), charts::colour(*kind), *total))
        .collect();
    rows.sort_by(|a, b| b.2.seconds.total_cmp(&a.2.seconds));
    if rows.len() > MOST_ROWS + 1 {
        let mut rest = Total::default();
        let name = format!("{} others", count(rows.len() - MOST_ROWS));
        rows.drain(MOST_ROWS..).for_each(|(_, _, total)| rest.merge(total));
        rows.push((name, charts::CAPACITY, rest));
    }
    let most = rows.iter().map(|row| row.2.seconds).fold(0.0, f64::max);
    html! {
        @if !rows.is_empty() {
            section { table {
                thead { tr { th { h2 { (title) } } th { "Count" } th { "Mean" } th { "Longest" } th { "Total" } td {} } }
                tbody {
                    @for (name, colour, total) in rows {
                        tr {
                            td { (name) }
                            td { (count(total.count)) }
                            td { (duration(total.seconds / total.count as f64)) }
                            td { (duration(total.longest)) }
                            td { (duration(total.seconds)) }
                            td { i style={ (background(colour)) ";width:" (percent(share(total.seconds, most))) } {} }
                        }
                    }
                }
            } }
        }
    }
}
