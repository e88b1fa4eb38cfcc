//! Pieces of messages for people.

use indicatif::HumanCount;

/// Quotes a user's text with its control characters escaped, cut short if it is long.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const SHOWN: usize = 80;
    let text = text.as_ref();
    let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    format!("{shown:?}{}", if text.len() > SHOWN { "..." } else { "" })
}

/// `1 row`, `1,200 rows`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// The known name that `name` is most likely a slip for.
pub(crate) fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.chars().take(64).flat_map(char::to_lowercase).collect();
    let scored = known.into_iter().map(|known| {
        let lower = known.to_lowercase();
        let begins_it = name.len() > 3 && lower.starts_with(&name);
        let score = strsim::normalized_damerau_levenshtein(&name, &lower);
        (if begins_it { score.max(0.7) } else { score }, known)
    });
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// Whether a terminal would act on a character, or reorder the text around it, and not show it.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}
