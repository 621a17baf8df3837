//! The tables and views of rocpd databases, as SQL templates.

#![forbid(unsafe_code)]

/// One file of the schema.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub file_name: &'static str,
    pub template: &'static str,
}

macro_rules! part {
    ($file_name:literal) => {
        Part {
            file_name: $file_name,
            template: include_str!(concat!("../sql/", $file_name)),
        }
    };
}

pub const TABLES: Part = part!("rocpd_tables.sql");
pub const INDEXES: Part = part!("rocpd_indexes.sql");
pub const VIEWS: Part = part!("rocpd_views.sql");
pub const DATA_VIEWS: Part = part!("data_views.sql");
pub const SUMMARY_VIEWS: Part = part!("summary_views.sql");
pub const MARKER_VIEWS: Part = part!("marker_views.sql");

/// What follows each table's name in a database with this UUID. It holds only letters, digits and
/// underscores, since it stands both in names and in strings.
pub fn table_suffix(uuid: &str) -> String {
    let suffix = uuid.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if suffix.is_empty() || suffix.starts_with('_') {
        suffix
    } else {
        format!("_{suffix}")
    }
}

/// Fills in `{{uuid}}` and `{{guid}}`. A variable without a value stays as it is.
pub fn render(template: &str, uuid: Option<&str>, guid: Option<&str>) -> String {
    let mut sql = template.to_owned();
    if let Some(uuid) = uuid {
        sql = sql.replace("{{uuid}}", &table_suffix(uuid));
    }
    if let Some(guid) = guid {
        sql = sql.replace("{{guid}}", &guid.replace('\'', "''"));
    }
    sql
}
