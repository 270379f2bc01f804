//! Shows the diagnostics that a test expected beside those that came.

use authoring::expectations::{Difference, Report};
use authoring::explain::Marked;
use system::{paths, text};

use super::screen::{Screen, harmless, style};

const MAX_PLACES: usize = 6;
const MAX_OF_ONE_PLACE: usize = 8;

/// The lines of the diff, without their margin.
pub fn render(report: &Report, screen: Screen) -> Vec<String> {
    let mut lines =
        vec![screen.paint(style::BOLD, "The diagnostics differ (- expected, + given):")];
    let mut shown = 0;
    for (code, differences) in report.by_place().into_iter().take(MAX_PLACES) {
        let place = differences[0].place.as_ref().map_or("In no one line:".to_owned(), |place| {
            format!("{}:{}:", harmless(&paths::shown(&place.file)), place.line)
        });
        let code = Marked::plain(&harmless(&code.unwrap_or_default()));
        let room =
            screen.columns.map_or(usize::MAX, |all| all.saturating_sub(place.len() + 3).max(20));
        let code = screen.paint_marked(&code, 0, room, [style::PLAIN; 2]);
        lines.push(format!("{} {code}", screen.paint(style::NOTE, &place)).trim_end().to_owned());
        for difference in differences.iter().take(MAX_OF_ONE_PLACE) {
            lines.push(line(difference, differences, screen));
            shown += 1;
        }
    }
    let left_out = report.differences.len() - shown;
    if left_out > 0 || report.is_truncated {
        let count = text::counted(left_out, "more difference");
        let count = if report.is_truncated { "more differences" } else { &count };
        lines.push(screen.paint(style::DIM, &format!("({count}; --transcript shows them)")));
    }
    lines
}

/// Its words are marked against those of the most alike on the other side.
fn line(difference: &Difference, of_place: &[Difference], screen: Screen) -> String {
    let shown = |it: &Difference| harmless(&format!("{}: {}", it.level, it.text));
    let others = of_place.iter().filter(|other| other.is_missing() != difference.is_missing());
    let [marked, _] = match others.max_by_key(|other| difference.likeness(other)) {
        Some(other) => Marked::pair(&shown(difference), &shown(other)),
        None => [&shown(difference), ""].map(Marked::plain),
    };
    let (sign, styles) = if difference.is_missing() {
        ("-", [style::REMOVED, style::REMOVED_WORD])
    } else {
        ("+", [style::ADDED, style::ADDED_WORD])
    };
    let text = screen.paint_marked(&marked, 0, usize::MAX, styles);
    format!("  {} {text}", screen.paint(styles[0], sign))
}
