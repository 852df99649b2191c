//! An SVG bar chart of ratios, each with a tick at its target, under the titles of their tables.

use super::row::{Row, Target, number};
use super::table::Table;

/// Widths in pixels, from left to right.
const LABELS: f64 = 350.0;
const PLOT: f64 = 420.0;
const MARGIN: f64 = 140.0;
/// Heights in pixels.
const HEADING: usize = 72;
const LINE: usize = 21;

struct Bar<'a> {
    name: &'a str,
    ratio: f64,
    target: f64,
}

impl<'a> Bar<'a> {
    fn of(row: &'a Row) -> Option<Self> {
        let Target::TimesLess(target) = row.target else { return None };
        Some(Self { name: &row.name, ratio: row.ratio()?, target })
    }
}

/// Nothing, if no row has both a ratio and a target.
pub fn draw(title: &str, tables: &[Table]) -> Option<String> {
    let groups = tables.iter().map(|table| (&table.title, table.rows.iter().filter_map(Bar::of)));
    let mut groups: Vec<(_, Vec<_>)> = groups.map(|(name, bars)| (name, bars.collect())).collect();
    groups.retain(|(_, bars)| !bars.is_empty());

    // The scale is logarithmic, so that 0.9x and 20x can both be read.
    let bars = groups.iter().flat_map(|(_, bars)| bars);
    let powers = bars.flat_map(|bar| [bar.ratio.log2(), bar.target.log2()]);
    let lowest = powers.clone().reduce(f64::min)?.floor().min(-1.0);
    let highest = powers.reduce(f64::max)?.ceil().max(1.0);
    let x = |ratio: f64| (LABELS + PLOT * (ratio.log2() - lowest) / (highest - lowest)).round();
    let bottom = HEADING + LINE * groups.iter().map(|(_, bars)| 1 + bars.len()).sum::<usize>();
    let (width, height) = (LABELS + PLOT + MARGIN, bottom + LINE + 4);

    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="22" font-size="15" font-weight="bold">{title}</text>
<text x="12" y="42" fill="dimgray">Times faster or smaller than sorted sets, on a logarithmic scale. A tick marks each target; orange bars miss theirs.</text>
"#
    );
    for power in lowest as i32..=highest as i32 {
        let ratio = 2f64.powi(power);
        let (x, colour) = (x(ratio), if power == 0 { "gray" } else { "gainsboro" });
        svg += &format!("<path d=\"M{x} {HEADING}V{bottom}\" stroke=\"{colour}\"/>\n");
        for y in [HEADING - 6, bottom + 16] {
            svg += &format!(
                "<text x=\"{x}\" y=\"{y}\" text-anchor=\"middle\" fill=\"dimgray\">{ratio}x</text>\n"
            );
        }
    }
    let mut middles = (HEADING + LINE / 2..).step_by(LINE);
    for (name, bars) in &groups {
        let y = middles.next()? + 5;
        svg += &format!("<text x=\"12\" y=\"{y}\" font-weight=\"bold\">{name}</text>\n");
        for (&Bar { name, ratio, target }, y) in bars.iter().zip(&mut middles) {
            let (colour, verdict) =
                if ratio >= target { ("steelblue", "target") } else { ("darkorange", "misses") };
            let [start, end, tick] = [1.0, ratio, target].map(x);
            let [ratio, target] = [ratio, target].map(number);
            let (after, baseline) = (start.max(end).max(tick) + 6.0, y + 4);
            svg += &format!(
                r#"<text x="24" y="{baseline}">{name}</text>
<path d="M{start} {y}H{end}" stroke="{colour}" stroke-width="13"/>
<path d="M{tick} {y}m0 -9v18" stroke="black" stroke-width="2"/>
<text x="{after}" y="{baseline}">{ratio}x <tspan fill="dimgray">({verdict} {target}x)</tspan></text>
"#
            );
        }
    }
    Some(svg + "</svg>\n")
}
