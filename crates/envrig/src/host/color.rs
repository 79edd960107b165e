//! Colours, and keeping one visible on a background.

use std::fmt;
use std::str::FromStr;

use crate::model::error::{Error, Result};

/// What WCAG asks of a focus indicator.
pub(super) const VISIBLE: f64 = 3.0;

/// A colour, written `#RRGGBB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Color([u8; 3]);

impl Color {
    /// From its red, green and blue.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self([red, green, blue])
    }

    /// Its red, green and blue.
    pub fn channels(self) -> [u8; 3] {
        self.0
    }

    /// The contrast ratio of WCAG 2, from 1 to 21.
    pub fn contrast(self, other: Self) -> f64 {
        let (one, other) = (self.luminance() + 0.05, other.luminance() + 0.05);
        one.max(other) / one.min(other)
    }

    /// This colour if it has 3:1 contrast with `background`, else the nearest lighter or darker shade that has.
    #[must_use]
    pub fn visible_on(self, background: Self) -> Self {
        let mixed = |toward: u32, step: u32| {
            Self(self.0.map(|channel| ((u32::from(channel) * (255 - step) + toward * step) / 255) as u8))
        };
        let mut shades = (0..=255).flat_map(|step| [mixed(255, step), mixed(0, step)]);
        // The last two are white and black, and one of them has more than 4.5:1 on any background.
        shades.find(|shade| shade.contrast(background) >= VISIBLE).unwrap_or(self)
    }

    fn luminance(self) -> f64 {
        let [red, green, blue] = self.0.map(|channel| match f64::from(channel) / 255.0 {
            dark @ ..=0.04045 => dark / 12.92,
            light => to_the_2_4((light + 0.055) / 1.055),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

/// For a base from 0.09 to 1, by Newton's method. `powf` would make every start of a host load the maths library.
fn to_the_2_4(base: f64) -> f64 {
    let square = base * base;
    square * (0..12).fold(1.0, |root: f64, _| (4.0 * root + square / (root * root * root * root)) / 5.0)
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.strip_prefix('#').filter(|it| it.len() == 6 && it.bytes().all(|it| it.is_ascii_hexdigit()));
        let number = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let [_, channels @ ..] = number.ok_or_else(|| Error::invalid("a colour must be #RRGGBB"))?.to_be_bytes();
        Ok(Self(channels))
    }
}

impl fmt::Display for Color {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(formatter, "#{red:02X}{green:02X}{blue:02X}")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn contrast_agrees_with_the_published_figures() {
        let on_white = |text: &str| text.parse::<Color>().unwrap().contrast(Color::rgb(255, 255, 255));
        assert_eq!(
            ["#000000", "#767676", "#ff0000"].map(|text| format!("{:.2}", on_white(text))),
            ["21.00", "4.54", "4.00"]
        );
    }

    #[test]
    fn the_power_agrees_with_the_maths_library() {
        for base in (9..=100).map(|hundredths| f64::from(hundredths) / 100.0) {
            assert!((to_the_2_4(base) - base.powf(2.4)).abs() < 1e-14, "{base}");
        }
    }

    #[test]
    fn only_six_hex_digits_are_a_colour() {
        assert_eq!("#4a90E2".parse::<Color>().unwrap().to_string(), "#4A90E2");
        for bad in ["", "red", "#FFF", "4A90E2", "#+A90E2", "#4A90E2FF", "#4A90É", " #4A90E2"] {
            assert!(bad.parse::<Color>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_border_is_always_visible_and_changes_only_if_it_must(color: [u8; 3], background: [u8; 3]) {
            let (color, background) = (Color(color), Color(background));
            prop_assert!(color.visible_on(background).contrast(background) >= 3.0);
            prop_assert!(background.visible_on(background).contrast(background) >= 3.0);
            prop_assert_eq!(color.visible_on(background) == color, color.contrast(background) >= 3.0);
        }
    }
}
