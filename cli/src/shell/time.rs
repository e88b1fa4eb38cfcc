//! Timestamps as HBase prints them: local time, with no zone. Whatever is printed reads back.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use widerow::{Error, Result};

use crate::wording::quoted;

pub(super) struct LocalTime(TimeZone);

impl LocalTime {
    pub fn system() -> Self {
        LocalTime(TimeZone::system())
    }

    /// Past the year 9999 it is the number. In an hour that the clocks repeat, it has its offset.
    pub fn format(&self, milliseconds: i64) -> String {
        let Ok(instant) = Timestamp::from_millisecond(milliseconds) else {
            return milliseconds.to_string();
        };
        let local = self.0.to_datetime(instant);
        let text = match (local.second(), local.millisecond()) {
            (0, 0) => local.strftime("%Y-%m-%dT%H:%M").to_string(),
            (_, 0) => format!("{local:.0}"),
            _ => format!("{local:.3}"),
        };
        match self.0.to_ambiguous_timestamp(local).is_ambiguous() {
            true => format!("{text}{}", self.0.to_offset(instant)),
            false => text,
        }
    }

    pub fn parse(&self, text: &[u8]) -> Result<i64> {
        let bad = |why: &str| Error::invalid(format!("{} is not a timestamp: {why}", quoted(text)));
        let text = String::from_utf8_lossy(text);
        if let Ok(milliseconds) = text.parse() {
            return Ok(milliseconds);
        }
        if let Ok(instant) = text.parse::<Timestamp>() {
            return Ok(instant.as_millisecond());
        }
        let local: DateTime = text
            .parse()
            .map_err(|_| bad("write milliseconds since 1970, or '2025-03-09T14:05:07.250'"))?;
        let instant = self.0.to_ambiguous_timestamp(local).unambiguous().map_err(|_| {
            bad("the clocks skip or repeat that local time; add its offset, such as +01:00 or Z")
        })?;
        Ok(instant.as_millisecond())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_printed_form_reads_back() {
        let berlin = LocalTime(TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap());
        for (milliseconds, text) in [
            (1_741_525_507_250, "2025-03-09T14:05:07.250"),
            (1_741_525_507_000, "2025-03-09T14:05:07"),
            (1_741_525_500_000, "2025-03-09T14:05"),
            (1_741_525_500_001, "2025-03-09T14:05:00.001"),
            (1_761_438_600_000, "2025-10-26T02:30+02"),
            (1_761_442_200_000, "2025-10-26T02:30+01"),
            (1_741_525_507_250_000, "1741525507250000"),
        ] {
            assert_eq!(berlin.format(milliseconds), text);
            assert_eq!(berlin.parse(text.as_bytes()).unwrap(), milliseconds);
        }
        assert!(berlin.parse(b"2025-10-26T02:30").unwrap_err().message().contains("offset"));
    }
}
