//! Taking out of XMP what describes pictures and video stored behind the main one, and leaving the rest as it is.

/// The starts of the properties of Google's containers, of gain maps, and of motion photographs.
const OF_ATTACHMENTS: [&str; 7] = [
    "Container:",
    "GContainer:",
    "hdrgm:",
    "GCamera:MotionPhoto",
    "GCamera:MicroVideo",
    "Camera:MotionPhoto",
    "Camera:MicroVideo",
];

/// The packet without those properties, or none if it has none of them.
pub(super) fn without_attachments(xmp: &[u8]) -> Option<Vec<u8>> {
    let mut text = String::from_utf8_lossy(xmp).into_owned();
    let length = text.len();
    for start in OF_ATTACHMENTS {
        while let Some(range) = element(&text, start).or_else(|| attribute(&text, start)) {
            text.replace_range(range, "");
        }
    }
    (text.len() < length).then(|| text.into_bytes())
}

/// The first element whose name starts so, with all that is inside it.
fn element(text: &str, start: &str) -> Option<std::ops::Range<usize>> {
    let at = text.find(&format!("<{start}"))?;
    let tag = &text[at..=at + text[at..].find('>')?];
    if tag.ends_with("/>") {
        return Some(at..at + tag.len());
    }
    let name = tag[1..].split(|letter: char| letter.is_whitespace() || letter == '>').next()?;
    let closing = format!("</{name}>");
    Some(at..at + text[at..].find(&closing)? + closing.len())
}

/// The first attribute whose name starts so.
fn attribute(text: &str, start: &str) -> Option<std::ops::Range<usize>> {
    text.match_indices(start).filter(|(at, _)| text[..*at].ends_with(char::is_whitespace)).find_map(|(at, _)| {
        let (name, value) = text[at..].split_once('=').filter(|(name, _)| !name.contains([' ', '<', '>']))?;
        let quote = value.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        Some(at..at + name.len() + "=''".len() + value[1..].find(quote)?)
    })
}
