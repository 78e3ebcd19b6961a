//! How a channel's load is shown: by colour, and by width for those who cannot tell colours apart.

#[derive(Clone, Copy)]
pub(super) struct Shade {
    pub label: &'static str,
    pub colour: &'static str,
    pub width: f64,
}

pub(super) const IDLE: Shade = Shade { label: "idle", colour: "#a9b0b8", width: 1.2 };

/// Equal steps up to a full channel.
pub(super) const BUSY: [Shade; 5] = [
    Shade { label: "≤ 20%", colour: "#5b9bd5", width: 1.6 },
    Shade { label: "≤ 40%", colour: "#2e9e83", width: 2.2 },
    Shade { label: "≤ 60%", colour: "#c9a800", width: 2.8 },
    Shade { label: "≤ 80%", colour: "#ee7b22", width: 3.4 },
    Shade { label: "≤ 100%", colour: "#c4262e", width: 4.0 },
];

/// As in `svg.css`.
pub(super) const HIGHLIGHT: Shade = Shade { label: "highlighted", colour: "#6d28d9", width: 4.0 };

pub(super) fn for_utilisation(utilisation: f64) -> Shade {
    let step = (utilisation * BUSY.len() as f64).ceil() as usize;
    step.min(BUSY.len()).checked_sub(1).map_or(IDLE, |step| BUSY[step])
}
