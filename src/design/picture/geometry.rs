//! Points, boxes and lines of a drawing, in pixels, with y growing downwards.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

pub(super) const fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        point(self.x * factor, self.y * factor)
    }
}

impl Point {
    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The vector of length 1 that points the same way, or to the right if this one has no length.
    pub fn direction(self) -> Self {
        let length = self.length();
        if length > 1e-9 { self * (1.0 / length) } else { point(1.0, 0.0) }
    }

    /// The vector turned by a quarter, from right to up.
    pub fn normal(self) -> Self {
        point(self.y, -self.x)
    }

    /// Its square as a complex number, which doubles its angle.
    pub fn squared(self) -> Self {
        point(self.x * self.x - self.y * self.y, 2.0 * self.x * self.y)
    }

    pub fn abs(self) -> Self {
        point(self.x.abs(), self.y.abs())
    }

    pub fn max(self, other: Self) -> Self {
        point(self.x.max(other.x), self.y.max(other.y))
    }

    pub fn min(self, other: Self) -> Self {
        point(self.x.min(other.x), self.y.min(other.y))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rect {
    pub centre: Point,
    pub size: Point,
}

impl Rect {
    pub fn around(points: impl IntoIterator<Item = Point>) -> Self {
        let nothing = (point(f64::MAX, f64::MAX), point(f64::MIN, f64::MIN));
        let (low, high) =
            points.into_iter().fold(nothing, |(low, high), at| (low.min(at), high.max(at)));
        Self { centre: (low + high) * 0.5, size: high - low }
    }

    pub fn top_left(self) -> Point {
        self.centre - self.size * 0.5
    }

    pub fn bottom_right(self) -> Point {
        self.centre + self.size * 0.5
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { size: self.size + point(margin, margin) * 2.0, ..self }
    }

    pub fn overlaps(self, other: Self) -> bool {
        let (apart, reach) = ((self.centre - other.centre).abs(), (self.size + other.size) * 0.5);
        apart.x < reach.x && apart.y < reach.y
    }

    pub fn is_crossed(self, from: Point, to: Point) -> bool {
        let across = (to - from).normal();
        self.overlaps(Self::around([from, to]))
            && (self.centre - from).dot(across).abs() < self.size.dot(across.abs()) / 2.0
    }

    /// Where the line from a point inside to one outside leaves.
    pub fn exit(self, inside: Point, outside: Point) -> Point {
        let (step, offset) = (outside - inside, inside - self.centre);
        let share =
            |size: f64, offset: f64, step: f64| (size / 2.0 - offset * step.signum()) / step.abs();
        let share = share(self.size.x, offset.x, step.x).min(share(self.size.y, offset.y, step.y));
        inside + step * share.clamp(0.0, 1.0)
    }
}

/// Straight pieces through two or more points.
#[derive(Clone, Debug)]
pub(super) struct Line(pub Vec<Point>);

impl Line {
    pub fn pieces(&self) -> impl Iterator<Item = (Point, Point)> + '_ {
        self.0.array_windows().map(|&[from, to]| (from, to))
    }

    pub fn length(&self) -> f64 {
        self.pieces().map(|(from, to)| (to - from).length()).sum()
    }

    pub fn reversed(&self) -> Self {
        Self(self.0.iter().rev().copied().collect())
    }

    /// Its beginning, of at most that length.
    pub fn first(&self, mut length: f64) -> Self {
        let mut points = vec![self.0[0]];
        for (from, to) in self.pieces() {
            let piece = (to - from).length();
            points.push(from + (to - from).direction() * piece.min(length));
            length -= piece;
            if length <= 0.0 {
                break;
            }
        }
        Self(points)
    }

    /// Where it ends, and which way it is heading there.
    pub fn tip(&self) -> (Point, Point) {
        let (from, to) = self.pieces().last().unwrap_or_default();
        (to, (to - from).direction())
    }
}
