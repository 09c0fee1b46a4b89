//! Spells merged units as text again. Each part of a unit's form is merged three ways too.

use super::blocks::{BULLET, Blocks, Boundary, IN_ITEM, NUMBER, QUOTE, Role};
use super::units::{Document, Unit, opens_item};
use crate::merge::syntax::list_number;
use crate::merge::three::Three;

/// The index of a merged unit in each version that has it.
pub(super) type Origin = Three<Option<usize>>;

/// A merged unit with its form. The fields are those of a [`Unit`].
#[derive(Debug, Clone, Default)]
struct Placed<'a> {
    role: Role,
    marker: &'a str,
    content: &'a str,
    gap: &'a str,
    prefix: String,
    text: &'a str,
    trail: &'a str,
    /// For each side, whether it has this unit with the same prefix and text.
    is_as_in: [bool; 2],
}

pub(super) struct Layout<'a> {
    units: Vec<Placed<'a>>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(documents: Three<&'a Document<'a>>, origins: &[Origin]) -> Self {
        let mut units: Vec<Placed> = Vec::with_capacity(origins.len());
        // The last unit that has text: its origin, and its index in `units`.
        let mut previous: Option<(Origin, usize)> = None;
        for origin in origins {
            let is_separated = units.last().is_none_or(|unit| unit.role == Role::Separator);
            let unit = place(documents, *origin, previous.map(|(origin, _)| origin), is_separated);
            if unit.role != Role::Separator {
                if let Some((_, index)) = previous
                    && !unit.gap.contains('\n')
                {
                    units[index].trail = "";
                }
                previous = Some((*origin, units.len()));
            }
            units.push(unit);
        }
        let mut layout = Layout { units };
        layout.harmonise();
        layout
    }

    /// The text of each unit, in the order of the origins.
    pub(super) fn texts(&self) -> Vec<String> {
        self.units.iter().map(Placed::source).collect()
    }

    /// Whether the text has the blocks that were merged, each in its list item or quote.
    pub(super) fn is_faithful(&self) -> bool {
        let expected = outline(&self.units).into_iter().map(|block| block.shape);
        expected.eq(scanned_outline(&spell(&self.units)).into_iter().map(|block| block.shape))
    }

    /// A list or a fence that mixes both sides' styles would fall apart, so it is given one style.
    fn harmonise(&mut self) {
        let same_block =
            |a: &Placed, b: &Placed| a.role != Role::Separator || b.marker.starts_with(IN_ITEM);
        let holds = |units: &[Placed]| outline(units) == scanned_outline(&spell(units));
        for block in self.units.chunk_by_mut(same_block) {
            let has_style = |unit: &Placed| !unit.marker.is_empty() || unit.role == Role::FenceOpen;
            let is_of_one_side = (0..2).any(|side| block.iter().all(|unit| unit.is_as_in[side]));
            if !is_of_one_side && block.iter().any(has_style) && !holds(block) {
                let restyled = restyle(block);
                if holds(&restyled) {
                    block.clone_from_slice(&restyled);
                }
            }
        }
    }
}

impl Placed<'_> {
    fn source(&self) -> String {
        [self.gap, &self.prefix, self.text, self.trail].concat()
    }
}

fn spell(units: &[Placed]) -> String {
    let mut text = String::new();
    for (index, unit) in units.iter().enumerate() {
        let source = unit.source();
        text.push_str(if index == 0 { &source[unit.gap.len()..] } else { &source });
    }
    text + "\n"
}

fn place<'a>(
    documents: Three<&'a Document<'a>>,
    origin: Origin,
    previous: Option<Origin>,
    is_separated: bool,
) -> Placed<'a> {
    let versions: Three<Option<&Unit>> =
        origin.zip(documents).map(|(index, document)| Some(&document.units[index?]));
    let role = versions.choose(|unit| Some(unit.role)).unwrap_or(Role::Separator);
    if role == Role::Separator {
        return Placed {
            is_as_in: [versions.ours.is_some(), versions.theirs.is_some()],
            ..Placed::default()
        };
    }
    let versions = versions.map(|unit| unit.filter(|unit| !unit.is_separator()));
    let marker = versions.choose(|unit| Some(unit.marker())).unwrap_or_default();
    let content = versions.choose(|unit| Some(unit.content())).unwrap_or_default();
    let with_content = versions.map(|unit| unit.filter(|unit| unit.content() == content));
    let with_marker = versions.map(|unit| unit.filter(|unit| unit.marker() == marker));
    let indexes = origin.zip(with_marker).map(|(index, unit)| unit.and(index));
    let gap = previous.map_or("", |previous| gap(documents, indexes, previous, is_separated));
    let prefix = if previous.is_none() || gap.contains('\n') {
        with_marker.choose(|unit| unit.form.prefix).unwrap_or(marker)
    } else {
        ""
    };
    let text = with_content.choose(|unit| Some(unit.form.text)).unwrap_or_default();
    let is_same = |unit: &Unit| unit.form.prefix.unwrap_or("") == prefix && unit.form.text == text;
    Placed {
        is_as_in: [versions.ours, versions.theirs].map(|unit| unit.is_some_and(is_same)),
        role,
        marker,
        content,
        gap,
        prefix: prefix.to_owned(),
        text,
        trail: versions.choose(|unit| Some(unit.form.trail)).unwrap_or_default(),
    }
}

/// The white space to put between the unit at `previous` and the one at `origin`.
fn gap<'a>(
    documents: Three<&'a Document<'a>>,
    origin: Origin,
    previous: Origin,
    is_separated: bool,
) -> &'a str {
    let gaps = origin.zip(documents).map(|(index, document)| {
        let index = index.filter(|index| document.follows_separator(*index) == is_separated)?;
        Some((document.before(index)?, document.units[index].form.gap))
    });
    let Some(gap) = gaps.choose(|(_, gap)| Some(gap)) else {
        return if is_separated { "\n\n" } else { "\n" };
    };
    // Without a blank line, two blocks are known to stay apart only where a version has them so.
    let is_proven = gaps
        .zip(previous)
        .any(|(found, previous)| found == previous.map(|it| (it, gap)) && found.is_some());
    if is_separated && gap.matches('\n').count() < 2 && !is_proven { "\n\n" } else { gap }
}

/// One top-level block with a single kind of bullet, canonical indents and canonical fences.
fn restyle<'a>(block: &[Placed<'a>]) -> Vec<Placed<'a>> {
    let mut prefixes = block.iter().flat_map(|unit| unit.prefix.chars());
    let bullet = prefixes.find(|c| "-*+".contains(*c)).unwrap_or('-');
    let mut restyled = block.to_vec();
    // The width of the latest marker at each depth.
    let mut widths: Vec<usize> = Vec::new();
    for (index, unit) in restyled.iter_mut().enumerate() {
        if unit.role == Role::Separator || (index > 0 && !unit.gap.contains('\n')) {
            continue;
        }
        let number = list_number(&unit.prefix).map_or(1, |(number, _)| number);
        let mut prefix = String::new();
        for (depth, part) in marker_parts(unit.marker).enumerate() {
            let spelled = match part {
                BULLET => format!("{bullet} "),
                NUMBER => format!("{number}. "),
                IN_ITEM => " ".repeat(widths.get(depth).copied().unwrap_or(IN_ITEM.len())),
                _ => part.to_owned(),
            };
            widths.resize(widths.len().max(depth + 1), 0);
            widths[depth] = spelled.len();
            prefix.push_str(&spelled);
        }
        unit.prefix = if unit.text.is_empty() { prefix.trim_end().to_owned() } else { prefix };
        if matches!(unit.role, Role::FenceOpen | Role::FenceClose) {
            unit.text = unit.content;
        }
    }
    restyled
}

fn marker_parts(mut marker: &str) -> impl Iterator<Item = &'static str> {
    std::iter::from_fn(move || {
        let part =
            [QUOTE, BULLET, NUMBER, IN_ITEM].into_iter().find(|it| marker.starts_with(it))?;
        marker = &marker[part.len()..];
        Some(part)
    })
}

/// A block without its prose, which no layout alters.
#[derive(Debug, PartialEq, Eq)]
struct Outlined {
    /// Its role, its marker, and its text if it is code.
    shape: (Role, String, String),
    boundary: Boundary,
}

impl Outlined {
    fn new(role: Role, marker: &str, text: &str, boundary: Boundary) -> Self {
        let code = if role == Role::Code { text.trim_ascii_end() } else { "" };
        Outlined { shape: (role, marker.to_owned(), code.to_owned()), boundary }
    }
}

fn outline(units: &[Placed]) -> Vec<Outlined> {
    let mut outline: Vec<Outlined> = Vec::new();
    let mut previous = Role::Separator;
    for unit in units {
        let continues =
            (previous, unit.role) == (Role::Prose, Role::Prose) && !opens_item(unit.marker);
        if unit.role != Role::Separator && !continues {
            let is_separated = previous == Role::Separator && !outline.is_empty();
            let boundary = if is_separated { Boundary::Separator } else { Boundary::None };
            outline.push(Outlined::new(unit.role, unit.marker, unit.text, boundary));
        }
        previous = unit.role;
    }
    outline
}

/// Whether two texts have the same blocks and the same code. A formatter closes an unclosed fence.
pub(super) fn same_outline(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| {
        scanned_outline(text).into_iter().filter(|block| block.shape.0 != Role::FenceClose)
    });
    a.eq(b)
}

fn scanned_outline(text: &str) -> Vec<Outlined> {
    let blocks = Blocks::scan(text).blocks;
    let outlined = blocks.iter().map(|block| {
        Outlined::new(block.role, &block.marker, &text[block.lines[0].clone()], block.boundary)
    });
    outlined.collect()
}
