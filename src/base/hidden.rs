//! Characters that let a file say one thing to a person and another to a model.

/// Unicode tag characters and direction overrides, embeddings and isolates.
pub fn is_hidden(c: char) -> bool {
    matches!(c, '\u{e0000}'..='\u{e007f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The offset of the first hidden character.
pub fn find(text: &str) -> Option<(usize, char)> {
    // Every such character starts with one of these two bytes.
    memchr::memchr2_iter(0xe2, 0xf3, text.as_bytes()).find_map(|offset| {
        let c = text[offset..].chars().next()?;
        (is_hidden(c) && !is_in_flag(text, offset)).then_some((offset, c))
    })
}

/// The flags of England, Scotland and Wales are the only honest use of tag characters.
fn is_in_flag(text: &str, offset: usize) -> bool {
    let near = text.floor_char_boundary(offset.saturating_sub(24));
    let Some(start) = text[near..offset].rfind('\u{1f3f4}') else { return false };
    let tags: String = (text[near + start..].chars().skip(1).take(6))
        .filter_map(|c| char::from_u32((c as u32).checked_sub(0xe0000)?))
        .collect();
    matches!(tags.as_str(), "gbeng\x7f" | "gbsct\x7f" | "gbwls\x7f")
}
