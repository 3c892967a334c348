//! The charts, as SVG. Each draws a bounded number of marks, however long the log.

use super::figures::{Figures, Point};
use crate::log::{Kind, Pause, Run};
use crate::units::{self, byte_unit, time_unit};
use anyhow::Result;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use std::ops::Range;

pub const USED: RGBColor = RGBColor(0x3b, 0x82, 0xf6);
pub const BEFORE: RGBColor = RGBColor(0xa9, 0xc8, 0xfb);
pub const CAPACITY: RGBColor = RGBColor(0x8b, 0x95, 0xa7);
pub const LIVE: RGBColor = RGBColor(0xe5, 0x48, 0x4d);
pub const PROMOTED: RGBColor = RGBColor(0xf0, 0x9a, 0x1a);
/// Reads on both a light and a dark page.
const INK: RGBColor = RGBColor(0x7a, 0x84, 0x96);

const WIDE: (u32, u32) = (1080, 240);
const HALF: (u32, u32) = (520, 210);
/// The time axis is cut into this many slices.
pub const SLICES: usize = 500;
const RATE_SLICES: usize = 80;
const BARS: usize = 36;
/// The log's resolution.
const SHORTEST_PAUSE: f64 = 1e-6;

pub fn colour(kind: Kind) -> RGBColor {
    match kind {
        Kind::Young => USED,
        Kind::Mixed => RGBColor(0x12, 0xa5, 0x94),
        Kind::Cycle => PROMOTED,
        Kind::Full => LIVE,
    }
}

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

struct Axis {
    range: Range<f64>,
    /// The values are divided by this, so that ticks fall on round numbers of the unit.
    unit: f64,
    ticks: usize,
    label: Box<dyn Fn(&f64) -> String>,
}

impl Axis {
    fn linear(range: Range<f64>, (unit, name): (f64, &str), ticks: usize) -> Self {
        let name = name.to_owned();
        // Enough digits to tell ticks apart far from zero, without those of rounding errors.
        let label = Box::new(move |value: &f64| format!("{} {name}", (value * 1e6).round() / 1e6));
        Self { range, unit, ticks, label }
    }

    fn time(run: &Run, ticks: usize) -> Self {
        Self::linear(span(run), time_unit(run.end.min(100.0 * run.seconds())), ticks)
    }

    fn bytes(values: impl Iterator<Item = f64>, suffix: &str) -> Self {
        let most = values.fold(1024.0, f64::max);
        let (unit, name) = byte_unit(most);
        Self::linear(0.0..1.05 * most, (unit, &format!("{name}{suffix}")), 6)
    }

    /// Of `magnitude`s, with a tick at each power of ten.
    fn lengths(figures: &Figures) -> Self {
        let least = magnitude(figures.percentile(0)).floor();
        let most = magnitude(figures.pauses.longest).floor() + 1.0;
        let label = Box::new(|power: &f64| units::duration(10f64.powi(power.round() as i32)));
        Self { range: least..most, unit: 1.0, ticks: (most - least) as usize + 1, label }
    }

    fn scaled(&self) -> Range<f64> {
        self.range.start / self.unit..self.range.end / self.unit
    }
}

fn magnitude(seconds: f64) -> f64 {
    seconds.max(SHORTEST_PAUSE).log10()
}

/// Never empty.
fn span(run: &Run) -> Range<f64> {
    run.start..run.end.max(run.start + 1e-3)
}

fn slice_of(value: f64, range: &Range<f64>, slices: usize) -> usize {
    (((value - range.start) / (range.end - range.start) * slices as f64) as usize).min(slices - 1)
}

/// Keeps the point with the greatest `rank` in each slice of time.
fn thin(run: &Run, points: impl Iterator<Item = Point>, rank: fn(f64) -> f64) -> Vec<Point> {
    let mut slices: Vec<Option<Point>> = vec![None; SLICES];
    for point in points {
        let kept = slices[slice_of(point.0, &span(run), SLICES)].get_or_insert(point);
        if rank(point.1) > rank(kept.1) {
            *kept = point;
        }
    }
    slices.into_iter().flatten().collect()
}

fn highest(run: &Run, points: impl Iterator<Item = Point>) -> Vec<Point> {
    thin(run, points, |value| value)
}

fn lowest(run: &Run, points: impl Iterator<Item = Point>) -> Vec<Point> {
    thin(run, points, |value| -value)
}

/// Takes points in seconds and bytes.
struct Plot<'a, 'b> {
    chart: Chart<'a, 'b>,
    units: (f64, f64),
}

impl Plot<'_, '_> {
    fn scale(&self, points: &[Point]) -> Vec<Point> {
        points.iter().map(|(x, y)| (x / self.units.0, y / self.units.1)).collect()
    }

    fn line(&mut self, points: &[Point], colour: RGBColor) -> Result<()> {
        self.chart.draw_series([PathElement::new(self.scale(points), colour.stroke_width(2))])?;
        Ok(())
    }

    fn polygon(&mut self, corners: &[Point], fill: RGBAColor) -> Result<()> {
        self.chart.draw_series([Polygon::new(self.scale(corners), fill)])?;
        Ok(())
    }

    fn area(&mut self, points: &[Point], colour: RGBColor) -> Result<()> {
        let (Some(first), Some(last)) = (points.first(), points.last()) else { return Ok(()) };
        self.polygon(&[points, &[(last.0, 0.0), (first.0, 0.0)]].concat(), colour.mix(0.18))?;
        self.line(points, colour)
    }

    fn dots(&mut self, points: &[Point], colour: RGBColor) -> Result<()> {
        let radius = if points.len() > 100 { 2 } else { 3 };
        let dots = self.scale(points).into_iter();
        self.chart
            .draw_series(dots.map(|at| Circle::new(at, radius, colour.mix(0.85).filled())))?;
        Ok(())
    }
}

fn draw(
    size: (u32, u32),
    x: Axis,
    y: Axis,
    marks: impl FnOnce(&mut Plot) -> Result<()>,
) -> Result<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin_top(10)
            .margin_right(24)
            .x_label_area_size(26)
            .y_label_area_size(72)
            .build_cartesian_2d(x.scaled(), y.scaled())?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(INK.mix(0.2))
            .axis_style(TRANSPARENT)
            .label_style(("sans-serif", 15, &INK))
            .x_labels(x.ticks)
            .x_label_formatter(&x.label)
            .y_labels(y.ticks)
            .y_label_formatter(&y.label)
            .draw()?;
        marks(&mut Plot { chart, units: (x.unit, y.unit) })?;
        area.present()?;
    }
    Ok(svg)
}

pub fn heap(run: &Run, figures: &Figures) -> Result<String> {
    let series =
        |of: fn(&Pause) -> f64| run.pauses.iter().map(move |pause| (pause.time, of(pause)));
    let capacity = highest(run, series(|pause| pause.heap.capacity));
    let before = highest(run, series(|pause| pause.heap.before));
    let after = lowest(run, series(|pause| pause.heap.after));
    let sizes = Axis::bytes(capacity.iter().chain(&before).chain(&after).map(|point| point.1), "");
    draw(WIDE, Axis::time(run, 12), sizes, |plot| {
        plot.area(&before, BEFORE)?;
        plot.area(&after, USED)?;
        plot.line(&capacity, CAPACITY)?;
        if after.len() == 1 {
            plot.dots(&after, USED)?;
        }
        let live = figures.live.iter().map(|&index| &run.pauses[index]);
        plot.dots(&lowest(run, live.map(|pause| (pause.time, pause.heap.after))), LIVE)
    })
}

pub fn pauses(run: &Run, figures: &Figures) -> Result<String> {
    draw(WIDE, Axis::time(run, 12), Axis::lengths(figures), |plot| {
        Kind::ALL.into_iter().try_for_each(|kind| {
            let of_kind = run.pauses.iter().filter(|pause| pause.kind == kind);
            let points = of_kind.map(|pause| (pause.time, magnitude(pause.seconds)));
            plot.dots(&highest(run, points), colour(kind))
        })
    })
}

pub fn distribution(run: &Run, figures: &Figures) -> Result<String> {
    let lengths = Axis::lengths(figures);
    let range = lengths.range.clone();
    let mut bars = [[0.0; Kind::ALL.len()]; BARS];
    for pause in &run.pauses {
        bars[slice_of(magnitude(pause.seconds), &range, BARS)][pause.kind as usize] += 1.0;
    }
    let tallest = bars.iter().map(|bar| bar.iter().sum()).fold(5.0, f64::max);
    let counts = Axis {
        range: 0.0..1.05 * tallest,
        unit: 1.0,
        ticks: 6,
        label: Box::new(|count| units::count(*count as usize)),
    };
    let width = (range.end - range.start) / BARS as f64;
    draw(HALF, lengths, counts, |plot| {
        for (index, bar) in bars.iter().enumerate() {
            let left = range.start + width * (index as f64 + 0.1);
            let (right, mut bottom) = (left + 0.8 * width, 0.0);
            for (kind, count) in Kind::ALL.into_iter().zip(*bar).filter(|(_, count)| *count > 0.0) {
                // The rare long pause is the one to see.
                let top = bottom + f64::max(count, 0.012 * tallest);
                let corners = [(left, bottom), (left, top), (right, top), (right, bottom)];
                plot.polygon(&corners, colour(kind).into())?;
                bottom = top;
            }
        }
        Ok(())
    })
}

/// Steps of bytes per second. Each runs from one pause to another, and is at least a slice long.
fn rate(run: &Run, amounts: &[Point]) -> Vec<Point> {
    let shortest = (span(run).end - run.start) / RATE_SLICES as f64;
    let (mut steps, mut since, mut bytes) = (Vec::new(), run.start, 0.0);
    for &(time, more) in amounts {
        bytes += more;
        if time - since >= shortest {
            steps.extend([since, time].map(|edge| (edge, bytes / (time - since))));
            (since, bytes) = (time, 0.0);
        }
    }
    steps
}

pub fn rates(run: &Run, figures: &Figures) -> Result<String> {
    let (allocated, promoted) = (rate(run, &figures.allocated), rate(run, &figures.promoted));
    let speeds = Axis::bytes(allocated.iter().chain(&promoted).map(|point| point.1), "/s");
    draw(HALF, Axis::time(run, 7), speeds, |plot| {
        plot.area(&allocated, USED)?;
        plot.area(&promoted, PROMOTED)
    })
}
