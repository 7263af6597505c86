//! The two languages of pages, notices and reports.

#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    Eq,
    serde::Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    sqlx::Type,
)]
#[sqlx(type_name = "language")]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    #[strum(serialize = "en")]
    #[sqlx(rename = "en")]
    English,
    #[serde(rename = "de")]
    #[strum(serialize = "de")]
    #[sqlx(rename = "de")]
    German,
}

impl Language {
    pub fn pick<T>(self, english: T, german: T) -> T {
        match self {
            Self::English => english,
            Self::German => german,
        }
    }
}
