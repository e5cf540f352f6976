//! The bar chart of docs/performance.md, as SVG.

const WIDTH: f64 = 720.0;
const BARS_FROM: f64 = 100.0;
const LONGEST_BAR: f64 = 480.0;
const BAR_HEIGHT: f64 = 18.0;
const ROW_HEIGHT: f64 = 54.0;
const TOP: f64 = 44.0;

/// Both programs' times at one size, in milliseconds.
pub struct Row {
    pub size: String,
    pub ours: f64,
    pub peer: f64,
}

pub fn svg(rows: &[Row]) -> String {
    let scale = LONGEST_BAR / rows.iter().map(|row| row.ours.max(row.peer)).fold(0.0, f64::max);
    let text = |x: f64, y: f64, text: &str| format!("<text x=\"{x:.1}\" y=\"{y:.1}\">{text}</text>\n");
    let bar = |y: f64, time: f64, name: &str, colour: &str| {
        let length = time * scale;
        format!("<rect x=\"{BARS_FROM}\" y=\"{y}\" width=\"{length:.1}\" height=\"{BAR_HEIGHT}\" fill=\"{colour}\"/>\n")
            + &text(BARS_FROM + length + 6.0, y + 14.0, &format!("{name} {time:.2}"))
    };
    let height = TOP + ROW_HEIGHT * rows.len() as f64;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" font-family=\"sans-serif\" \
         font-size=\"13\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
    );
    svg += &text(12.0, 24.0, "GPU milliseconds a frame: image up, network, image down. Shorter is faster.");
    for (index, row) in rows.iter().enumerate() {
        let y = TOP + ROW_HEIGHT * index as f64;
        svg += &text(12.0, y + 24.0, &row.size);
        svg += &bar(y, row.ours, "Velatura", "#b4451f");
        svg += &bar(y + BAR_HEIGHT + 2.0, row.peer, "opendlss", "#9aa3ab");
    }
    svg + "</svg>\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_in_proportion_to_the_times() {
        let svg = svg(&[Row { size: "8x8".into(), ours: 1.0, peer: 4.0 }]);
        assert!(svg.contains("width=\"120.0\"") && svg.contains("width=\"480.0\"") && svg.contains("Velatura 1.00"));
    }
}
