//! What a single line of Markdown shows of its structure.

/// The columns of white space that start a line, after any block quote markers.
pub(super) fn indent(line: &str) -> usize {
    let lead = &line[..line.len() - line.trim_start_matches([' ', '\t', '>']).len()];
    match lead.rsplit_once('>') {
        Some((_, rest)) => columns(rest.strip_prefix(' ').unwrap_or(rest)),
        None => columns(lead),
    }
}

/// The columns of white space that start a text. A tab counts as four.
pub(super) fn columns(text: &str) -> usize {
    let lead = text.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    lead.map(|byte| if byte == b'\t' { 4 } else { 1 }).sum()
}

/// A line without its indentation, block quote markers, and bullet or number.
pub(super) fn after_marker(line: &str) -> &str {
    let text = line.trim_start_matches([' ', '\t', '>']);
    let rest = text.strip_prefix(['-', '*', '+']).or_else(|| Some(list_number(text)?.1));
    match rest {
        Some(rest) if rest.starts_with([' ', '\t']) => rest.trim_start_matches([' ', '\t']),
        _ => text,
    }
}

/// The number of a list item, and the text after its full stop or bracket.
pub(super) fn list_number(line: &str) -> Option<(usize, &str)> {
    let text = line.trim_start_matches([' ', '\t', '>']);
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let rest = rest.strip_prefix(['.', ')']).filter(|rest| rest.starts_with([' ', '\t']))?;
    Some((digits.parse::<u32>().ok()? as usize, rest))
}

/// The level of a `#` heading, and its title.
pub(super) fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let is_heading = (1..=6).contains(&level) && title.starts_with([' ', '\t']);
    is_heading.then(|| (level, title.trim_ascii()))
}

/// Whether a line is an HTML or XML tag.
pub(super) fn is_tag(line: &str) -> bool {
    line.trim_ascii_start().starts_with('<') && line.trim_ascii_end().ends_with('>')
}

/// Ranks a line below its parents: headings by level, then all other lines by indentation.
pub(super) fn depth(line: &str) -> usize {
    heading(line).map_or_else(|| 7 + indent(line), |(level, _)| level)
}

/// The characters that no formatter of Markdown or YAML adds or removes.
pub(super) fn content_characters(text: &str) -> impl Iterator<Item = char> {
    let is_markup = |c: char| c.is_ascii_whitespace() || "*_-+~`\\|#=<>:\"'[](){},.".contains(c);
    text.lines().flat_map(|line| after_marker(line).chars()).filter(move |c| !is_markup(*c))
}
