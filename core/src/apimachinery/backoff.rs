//! How long to wait before trying again.

use std::time::Duration;

/// A pause that doubles with each failure in a row.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    /// The pause after one failure.
    pub first: Duration,
    /// No pause is longer.
    pub longest: Duration,
}

impl Backoff {
    /// Between the tries of one request to an API server.
    pub const REQUEST: Self =
        Self { first: Duration::from_millis(25), longest: Duration::from_secs(5) };

    /// The pause after so many failures in a row.
    pub fn after(self, failures: u32) -> Duration {
        let factor = 2_u32.saturating_pow(failures.saturating_sub(1));
        self.first.saturating_mul(factor).min(self.longest)
    }
}

#[cfg(test)]
mod tests {
    use super::Backoff;

    #[test]
    fn it_doubles_up_to_its_longest() {
        let pauses = [0, 1, 2, 8, 9, u32::MAX].map(|it| Backoff::REQUEST.after(it).as_millis());
        assert_eq!(pauses, [25, 25, 50, 3200, 5000, 5000]);
    }
}
