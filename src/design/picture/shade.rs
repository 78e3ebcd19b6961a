//! How a channel's load is shown: by colour, and by width for those who cannot tell colours apart.

#[derive(Clone, Copy, Debug)]
pub(super) struct Shade {
    pub label: &'static str,
    pub colour: &'static str,
    pub width: f64,
}

pub(super) const IDLE: Shade = Shade { label: "idle", colour: "#a9b0b8", width: 1.2 };

/// Equal steps up to a full channel.
pub(super) const OF_CAPACITY: [Shade; 4] = [
    Shade { label: "≤ 25%", colour: "#5b9bd5", width: 1.8 },
    Shade { label: "≤ 50%", colour: "#2e9e83", width: 2.5 },
    Shade { label: "≤ 75%", colour: "#c9a800", width: 3.2 },
    Shade { label: "≤ 100%", colour: "#ee7b22", width: 3.9 },
];

pub(super) const OVERLOADED: Shade = Shade { label: "overloaded", colour: "#c4262e", width: 4.6 };

pub(super) const UNRATED: Shade = Shade { label: "used, no rate", colour: "#3e4c59", width: 1.8 };

/// Equal steps up to the busiest channel. They have one hue, since being the busiest is no fault.
pub(super) const OF_BUSIEST: [Shade; 4] = [
    Shade { label: "≤ 25%", colour: "#7db8e8", width: 1.8 },
    Shade { label: "≤ 50%", colour: "#4292d0", width: 2.5 },
    Shade { label: "≤ 75%", colour: "#1f66ad", width: 3.2 },
    Shade { label: "≤ 100%", colour: "#0b3a75", width: 3.9 },
];

/// The shade of a highlighted channel, which `svg.css` repeats.
pub(super) const HIGHLIGHT: Shade = Shade { label: "highlighted", colour: "#6d28d9", width: 4.0 };

/// The step of `scale` that holds a share between 0 and 1.
pub(super) fn on_scale(scale: &[Shade], share: f64) -> Shade {
    let step = (share * scale.len() as f64).ceil() as usize;
    step.min(scale.len()).checked_sub(1).map_or(IDLE, |step| scale[step])
}
