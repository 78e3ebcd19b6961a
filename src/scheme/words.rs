//! The words that name channels in the text of a route.

/// Splits at white space, except on either side of a colon.
pub(super) fn channel_words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = Some(text.trim_start()).filter(|text| !text.is_empty())?;
        let after_name = text.trim_start_matches(|c: char| c != ':' && !c.is_whitespace());
        let rest = match after_name.trim_start().strip_prefix(':') {
            Some(port) => port.trim_start().trim_start_matches(|c: char| !c.is_whitespace()),
            None => after_name,
        };
        let word;
        (word, text) = text.split_at(text.len() - rest.len());
        Some(word)
    })
}
