//! An SVG bar chart of ratios, each with a tick at its target.

use crate::report::{Row, Target, number};

const LABELS: f64 = 380.0;
const PLOT: f64 = 440.0;
const MARGIN: f64 = 140.0;
const LINE: usize = 26;
const HEADING: usize = 56;
/// The scale is logarithmic, so that 1.5x and 20x can both be read.
const LOWEST_POWER: i32 = -1;

/// Nothing, if no row has both a ratio and a target.
pub fn draw(title: &str, rows: &[Row]) -> Option<String> {
    let bars = rows.iter().filter_map(|row| match row.target {
        Target::TimesLess(target) => Some((&row.name, row.ratio()?, target)),
        _ => None,
    });
    let bars: Vec<_> = bars.collect();
    let values = bars.iter().map(|&(_, ratio, target)| ratio.max(target));
    let highest_power = values.reduce(f64::max)?.log2().ceil().max(1.0) as i32;
    let doubling = PLOT / f64::from(highest_power - LOWEST_POWER);
    let x = |ratio: f64| {
        (LABELS + doubling * (ratio.log2() - f64::from(LOWEST_POWER)).max(0.0)).round()
    };
    let bottom = HEADING + LINE * bars.len();
    let (width, height) = (LABELS + PLOT + MARGIN, bottom + LINE);

    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="22" font-size="15" font-weight="bold">{title}</text>
<text x="12" y="42" fill="dimgray">Times faster or smaller than sorted sets, on a logarithmic scale. A tick marks each target; orange bars miss theirs.</text>
"#
    );
    for ratio in (LOWEST_POWER..=highest_power).map(|power| 2f64.powi(power)) {
        let (x, y) = (x(ratio), bottom + 16);
        svg += &format!(
            r#"<path d="M{x} {HEADING}V{bottom}" stroke="gainsboro"/>
<text x="{x}" y="{y}" text-anchor="middle" fill="dimgray">{ratio}x</text>
"#
        );
    }
    for (line, &(name, ratio, target)) in bars.iter().enumerate() {
        let y = HEADING + LINE * line + LINE / 2;
        let colour = if ratio >= target { "steelblue" } else { "darkorange" };
        let [start, end, tick] = [1.0, ratio, target].map(x);
        let [label, aim] = [ratio, target].map(number);
        let after = start.max(end).max(tick);
        svg += &format!(
            r#"<text x="{LABELS}" y="{y}" dx="-8" dy="4" text-anchor="end">{name}</text>
<path d="M{start} {y}H{end}" stroke="{colour}" stroke-width="16"/>
<path d="M{tick} {y}m0 -11v22" stroke="black" stroke-width="2"/>
<text x="{after}" y="{y}" dx="6" dy="4">{label}x <tspan fill="dimgray">(target {aim}x)</tspan></text>
"#
        );
    }
    Some(svg + "</svg>\n")
}
