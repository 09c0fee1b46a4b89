//! A rule: text that hosts give their model unasked. Our instruction block is one.
//!
//! Every copy has the same body. Its frame gives the scope, as frontmatter or as a sentence.

use serde_json::json;

use super::definition::{KindDef, in_main_file, main_text};
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text::{self, short_list};
use crate::form::{entry, section};
use crate::model::frontmatter;
use crate::model::gap::Gap;
use crate::model::item::{BUILT_IN_NAME, Item};
use crate::model::name::Name;
use crate::model::part::BODY;
use crate::model::rule::{self, Activation, Rule};
use crate::model::slot::{Form, Slot};
use crate::model::warning::Warning;
use crate::render::frame::{BODY_PLACEHOLDER, Shape};
use crate::render::gaps::Gaps;
use crate::render::routes::RulePlace;
use crate::render::{Rendered, Renderer};

pub(super) struct RuleKind;

impl KindDef for RuleKind {
    fn render(&self, renderer: &Renderer, item: &Item, name: &Name) -> Result<Rendered> {
        let text = text::to_lf(main_text(item)?);
        if item.id.name.as_str() == BUILT_IN_NAME {
            let (rendered, _) =
                lay_out(renderer, &Rule::always(&text), name, &renderer.routes.instructions)?;
            return Ok(rendered);
        }
        let rule = in_main_file(item, Rule::parse(&text))?;
        check_body(rule.body).map_err(|error| error.context(item.source_path("")))?;
        let places = renderer.routes.rules.as_ref().map_err(Error::clone)?;
        let (mut rendered, mut gaps) = lay_out(renderer, &rule, name, places)?;
        gaps.add_unserved(&renderer.targets, places.iter().flat_map(|place| &place.readers));
        rendered.warnings = gaps.into_warnings();
        let exclusions: Vec<String> = rule.exclusions().into_iter().map(str::to_owned).collect();
        if !exclusions.is_empty() {
            rendered.warnings.push(Warning::ExclusionsIgnored(exclusions));
        }
        rendered.warnings.extend(rule.unknown_keys.into_iter().map(Warning::RuleKeyLeftOut));
        Ok(rendered)
    }

    fn describe(&self, main: &str) -> Option<String> {
        let rule = Rule::parse(main).ok()?;
        let first_line =
            rule.body.lines().next().map(|line| line.trim_start_matches(['#', ' ']).to_owned());
        rule.description.or(first_line)
    }

    fn shape(&self, _: &Renderer, slot: &Slot) -> Shape {
        if slot.is_in_shared_file() { Shape::plain() } else { Shape::with_optional_header() }
    }

    fn repair(&self, path: &RelPath, edited: &Blob) -> Result<Blob> {
        self.check(path, edited.text().unwrap_or_default())?;
        Ok(edited.clone())
    }

    fn check(&self, _: &RelPath, merged: &str) -> Result<()> {
        check_body(merged)
    }
}

/// Refuses a body that could not be told from its frame again.
fn check_body(body: &str) -> Result<()> {
    if section::has_marker(body) {
        return Err(
            Error::new("the rule's text has a skillfoundry marker").hint("delete that line")
        );
    }
    if frontmatter::locate(body).is_ok() {
        return Err(Error::new("the rule's text starts like a second frontmatter")
            .hint("delete its first line of `---`"));
    }
    Ok(())
}

fn lay_out(
    renderer: &Renderer,
    rule: &Rule,
    name: &Name,
    places: &[RulePlace],
) -> Result<(Rendered, Gaps)> {
    let mut rendered = Rendered::default();
    let mut gaps = Gaps::default();
    rendered.shared.insert(RelPath::fixed(BODY), Blob::new(format!("{}\n", rule.body.trim_end())));
    for place in places {
        rendered
            .parts
            .insert(place.slot.clone(), Blob::new(frame(renderer, rule, place, &mut gaps)?));
        rendered.copies.push(place.slot.clone());
        if let (Some(slot), Some(listing)) = (&place.listing, &place.route.listed_in) {
            let text = listing.text.replace("{name}", name.as_str());
            let part = match slot.form() {
                Form::Entry { .. } => entry::to_blob(&json!([text])),
                _ => Blob::new(format!("{text}\n")),
            };
            rendered.parts.insert(slot.clone(), part);
        }
        if place.route.imports_mentions
            && let Some(span) = rule::bare_mentions(rule.body).into_iter().next()
        {
            gaps.add(&place.readers, Gap::Mention(rule.body[span].to_owned()));
        }
    }
    rendered.copies.sort();
    rendered.copies.dedup();
    Ok((rendered, gaps))
}

fn frame(renderer: &Renderer, rule: &Rule, place: &RulePlace, gaps: &mut Gaps) -> Result<String> {
    let route = &place.route;
    let scope = match (&rule.activation, &rule.description) {
        (Activation::Paths(globs), _) if route.template.is_none() => {
            gaps.add(&place.readers, Gap::Unscoped);
            format!(
                "This rule applies only to files that match {}.\n\n",
                short_list(globs, usize::MAX)
            )
        }
        (Activation::OnRequest, description) if !route.on_request => {
            gaps.add(&place.readers, Gap::NotOnRequest);
            match description {
                Some(description) => {
                    format!("This rule applies only where this fits: {description}\n\n")
                }
                None => "This rule applies only when the user asks for it.\n\n".to_owned(),
            }
        }
        _ => String::new(),
    };
    let Some(template) = &route.template else { return Ok(format!("{scope}{BODY_PLACEHOLDER}")) };
    let context = json!({
        "description": rule.description,
        "paths": rule.globs(),
        "on_request": rule.activation == Activation::OnRequest,
        "scope": scope,
        "body": BODY_PLACEHOLDER,
    });
    let file = renderer.templates.render(template, &context)?;
    let frame = Shape::with_optional_header().frame_of_marked(&file);
    frame.map_err(|error| error.context(format!("the template `{template}`")))
}
