//! Numbers and lists, as files give them and as people read them.

/// A finite number above zero.
pub(crate) fn positive(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0)
}

/// `number` with at most six decimals and no trailing zeros.
pub(crate) fn decimal(number: f64) -> String {
    format!("{number:.6}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// "1 stream" or "3 streams".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of `items`, and how many more there are.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 6;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
