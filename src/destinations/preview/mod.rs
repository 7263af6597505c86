//! How a draft will look at its destination, and all that is sent without showing there.
//!
//! A kind takes what it shows out of a copy of the content. Whatever is left over is listed, so a
//! field that nobody thought of cannot slip past a reviewer.

mod html;
mod plain;
#[cfg(test)]
mod tests;

use serde_json::Value;

use crate::draft::fields::pointer_to;
pub(super) use plain::by_field_names;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Look {
    Chat,
    Article,
    Mail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Title,
    Heading,
    Paragraph,
    /// Text whose line breaks count.
    Lines,
    Block,
    Bold,
    Italic,
    Strike,
    Code,
    Preformatted,
    Quote,
    List,
    Numbered,
    Item,
    Table,
    Row,
    Cell,
    Link,
    Mention,
    Button,
    Small,
    Columns,
    Attachment,
    Envelope,
    /// Sent, and styled so that readers may not see it.
    Invisible,
}

#[derive(Debug, PartialEq)]
pub enum Piece {
    Open(Style),
    Close(Style),
    Text(String),
    /// The name of a field.
    Label(&'static str),
    Break,
    Rule,
    Image {
        source: String,
        alt: String,
    },
    /// Something that cannot be drawn here, by its name.
    Other(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Hiding {
    Invisible,
    Script,
    Link,
    Comment,
    Field,
    Attribute,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Unseen {
    pub how: Hiding,
    /// A link's words, an attribute's name or a field's JSON Pointer.
    pub name: String,
    pub value: String,
}

#[derive(Default)]
pub struct Preview {
    /// `None` for content that only a program reads.
    pub look: Option<Look>,
    pub pieces: Vec<Piece>,
    pub unseen: Vec<Unseen>,
    /// Whether only the source shows all of it, as when its HTML is broken.
    pub is_garbled: bool,
}

impl Preview {
    /// `draw` removes what it shows from its copy of `content`.
    pub(super) fn of(
        content: &Value,
        draw: impl FnOnce(&mut Self, &mut Value) -> Option<Look>,
    ) -> Self {
        let (mut preview, mut rest) = (Self::default(), content.clone());
        preview.look = draw(&mut preview, &mut rest);
        if preview.look.is_some() {
            preview.list_leftovers(content, &rest, "");
        }
        preview
    }

    pub fn of_html(html: &str) -> Self {
        let mut preview = Self::default();
        preview.html(html);
        preview
    }

    fn list_leftovers(&mut self, whole: &Value, rest: &Value, path: &str) {
        match (whole, rest) {
            (Value::Object(all), Value::Object(left)) if !all.is_empty() => {
                for (key, member) in left {
                    self.list_leftovers(&whole[key], member, &pointer_to(path, key));
                }
            }
            (Value::Array(all), Value::Array(left)) if !all.is_empty() => {
                for (index, (item, left)) in all.iter().zip(left).enumerate() {
                    self.list_leftovers(item, left, &format!("{path}/{index}"));
                }
            }
            (_, Value::String(text)) => self.note(Hiding::Field, path, text),
            (_, other) => self.note(Hiding::Field, path, &other.to_string()),
        }
    }

    pub(super) fn note(&mut self, how: Hiding, name: &str, value: &str) {
        self.unseen.push(Unseen {
            how,
            name: name.to_owned(),
            value: value.to_owned(),
        });
    }

    pub(super) fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.pieces.push(Piece::Text(text.to_owned()));
        }
    }

    /// Adds nothing if `inner` does not.
    pub(super) fn within(&mut self, style: Style, inner: impl FnOnce(&mut Self)) {
        self.pieces.push(Piece::Open(style));
        inner(self);
        if self
            .pieces
            .pop_if(|last| *last == Piece::Open(style))
            .is_none()
        {
            self.pieces.push(Piece::Close(style));
        }
    }

    pub(super) fn link(&mut self, target: &str, label: &str) {
        self.within(Style::Link, |preview| preview.text(label));
        if label != target {
            self.note(Hiding::Link, label, target);
        }
    }
}

/// Removes a field that is text.
pub(super) fn take(object: &mut Value, key: &str) -> Option<String> {
    let text = object.get(key)?.as_str()?.to_owned();
    object.as_object_mut()?.shift_remove(key);
    Some(text)
}

pub(super) fn items<'a>(
    object: &'a mut Value,
    key: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object
        .get_mut(key)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
}

/// For kinds whose field names are fixed, so that an empty field says nothing.
pub(super) fn drop_blanks(content: &mut Value) {
    let is_blank = |value: &Value| {
        value.is_null()
            || value == ""
            || value == 0
            || value == false
            || value.as_array().is_some_and(Vec::is_empty)
    };
    if let Some(fields) = content.as_object_mut() {
        fields.retain(|_, value| !is_blank(value));
    }
}
