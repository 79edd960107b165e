//! Where the shell's start-up spends its time.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::model::error::{Diagnostic, Result};
use crate::model::origin::Location;
use crate::rig::Rig;

/// One measurement of the shell's start-up. See [`Rig::profile`].
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Profile {
    /// The shell that was started. `None` where there is none, as on Windows.
    pub shell: Option<PathBuf>,
    /// The time to the first prompt, without tracing.
    pub total: Duration,
    /// How much longer the traced start took. That is taken out of `lines` and `files`.
    pub tracing: Duration,
    /// Lines with the functions that they call, slowest first. Empty for a shell that cannot be traced.
    pub lines: Vec<Cost>,
    /// The same times, added up for each file.
    pub files: Vec<Cost>,
    /// The end of what the start-up printed. It may hold secrets.
    pub output: Vec<u8>,
    /// Why the start-up failed, or has no lines.
    pub diagnostics: Vec<Diagnostic>,
}

/// The time spent in one place.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// A line, or a whole file.
    pub location: Location,
    /// The line of a standard start-up file that led there, if it is in another file.
    pub via: Option<Location>,
    /// How long it took.
    pub time: Duration,
}

impl fmt::Debug for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Profile");
        fields
            .field("shell", &self.shell)
            .field("total", &self.total)
            .field("lines", &self.lines)
            .finish_non_exhaustive()
    }
}

impl Rig {
    /// Starts the shell twice, traced and not, and tells where the time goes. It leaves the cache alone.
    ///
    /// # Errors
    /// The settings are broken.
    pub fn profile(&self) -> Result<Profile> {
        let settings = crate::resolve::LiveSettings::load(&self.0)?.at_launch;
        let without =
            |why: &str| Profile { diagnostics: vec![Diagnostic::warning("no-shell", why)], ..Profile::default() };
        if !settings.shell.enabled || crate::sys::scratch::is_inside_a_probe(self.0.launch()) {
            return Ok(without("the shell layer is off, so no shell is started"));
        }
        #[cfg(unix)]
        return Ok(unix::measure(&self.0, &settings));
        #[cfg(not(unix))]
        return Ok(without("Windows has no login shell: the environment comes from the registry"));
    }
}

#[cfg(unix)]
mod unix {
    use std::cmp::Reverse;
    use std::collections::BTreeMap;

    use super::*;
    use crate::cache::layer::Layer;
    use crate::login::unix::{Login, chosen_shell};
    use crate::resolve::Context;
    use crate::settings::Settings;

    /// One traced command: its line, the way there, and the time until the next.
    type Sample = (Option<(Location, Option<Location>)>, Duration);

    pub(super) fn measure(rig: &Context, settings: &Settings) -> Profile {
        let _waiting = rig.progress(Layer::SHELL);
        let places = rig.places();
        let launch = &crate::login::unix::launch_for_the_shell(rig.launch(), places);
        let mut profile = Profile { shell: Some(chosen_shell(launch, settings, &places.home)), ..Profile::default() };
        // Untraced first, so that the lines do not show what only a first start does, such as building a cache.
        let login = Login { launch, places, settings, traced: false, in_background: false };
        let plain = login.start(&Default::default());
        for start in plain.outcome.iter().flat_map(|outcome| &outcome.starts) {
            (profile.total, profile.output) = (profile.total + start.took(), start.output().into());
        }
        let again = Login { traced: true, ..login }.start(&Default::default());
        let (mut samples, mut traced): (Vec<Sample>, _) = (Vec::new(), Duration::ZERO);
        for start in again.outcome.iter().flat_map(|outcome| &outcome.starts) {
            let timeline = start.timeline(&places.home);
            traced += start.took();
            samples.extend(timeline.durations(start.took()).map(|(step, time)| (timeline.cost_centre(step), time)));
        }
        profile.diagnostics.extend(plain.run.failure.or(again.run.failure));
        if samples.is_empty() {
            let message = "this shell cannot be traced, so only its total is known";
            profile
                .diagnostics
                .extend(profile.diagnostics.is_empty().then(|| Diagnostic::warning("shell-not-traced", message)));
            return profile;
        }
        profile.tracing = traced.saturating_sub(profile.total);
        profile.lines = lines(samples, profile.tracing);
        profile.files = sum(profile.lines.iter().map(|line| Cost {
            location: Location::new(&line.location.file, None),
            via: None,
            ..*line
        }));
        profile
    }

    /// Tracing costs about the same for each command, so each gives back an equal share, or all that it took.
    fn share_of_each(samples: &[Sample], mut tracing: Duration) -> Duration {
        let mut times: Vec<Duration> = samples.iter().map(|(_, time)| *time).collect();
        times.sort_unstable();
        for (quicker, time) in times.iter().enumerate() {
            let share = tracing / (times.len() - quicker) as u32;
            if *time >= share {
                return share;
            }
            tracing -= *time;
        }
        Duration::MAX
    }

    fn lines(samples: Vec<Sample>, tracing: Duration) -> Vec<Cost> {
        let share = share_of_each(&samples, tracing);
        let cost = |(place, time): Sample| {
            place.map(|(location, via)| Cost { location, via, time: time.saturating_sub(share) })
        };
        sum(samples.into_iter().filter_map(cost))
    }

    fn sum(costs: impl Iterator<Item = Cost>) -> Vec<Cost> {
        let mut totals: BTreeMap<Location, Cost> = BTreeMap::new();
        for cost in costs {
            totals.entry(cost.location.clone()).and_modify(|total| total.time += cost.time).or_insert(cost);
        }
        let mut totals: Vec<Cost> = totals.into_values().collect();
        totals.sort_by_key(|cost| Reverse(cost.time));
        totals
    }

    #[test]
    fn the_tracing_is_taken_out_of_each_line() {
        let sample = |line, time| (Some((Location::new("rc", Some(line)), None)), Duration::from_millis(time));
        let found = lines(vec![sample(1, 3), sample(2, 50), sample(1, 4), sample(3, 1)], Duration::from_millis(10));
        let found: Vec<_> = found.iter().map(|cost| (cost.location.line.unwrap(), cost.time.as_millis())).collect();
        assert_eq!(found, [(2, 47), (1, 1), (3, 0)], "58 ms were traced, so 48 are left");
    }
}
