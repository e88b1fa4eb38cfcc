//! What a caller asks of a new or altered table.

use crate::{Error, Result, SchemaChange, TableName, TableSchema};

/// Settings by name, as text. Snake-case, camel-case and HBase's names are all understood.
pub type Settings = Vec<(String, String)>;

/// The families and settings for [`crate::Connection::create_table`] and
/// [`crate::Connection::alter_table`].
///
/// ```
/// let spec = widerow::TableSpec::new()
///     .family("courses", &[("max_versions", "5"), ("time_to_live", "86400")])
///     .family("info", &[])
///     .split_at("m");
/// let table = widerow::connect("memory:")?.create_table("students", spec)?;
/// assert_eq!(table.regions()?.len(), 2);
/// # Ok::<(), widerow::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TableSpec {
    /// Families to add or change, each with the settings that differ from what it has. A name may
    /// end in a colon, as in happybase.
    pub families: Vec<(Vec<u8>, Settings)>,
    /// Settings of the table itself: `max_file_size` and `read_only`.
    pub settings: Settings,
    /// When creating: the keys at which regions start.
    pub splits: Vec<Vec<u8>>,
    /// When creating: a table of this name is no error, and is left as it is.
    pub exist_ok: bool,
    /// When altering: families to remove, with their data.
    pub drop_families: Vec<Vec<u8>>,
}

impl TableSpec {
    /// A spec that names nothing yet.
    pub fn new() -> Self {
        TableSpec::default()
    }

    /// Adds to [`TableSpec::families`].
    pub fn family(mut self, name: impl AsRef<[u8]>, settings: &[(&str, &str)]) -> Self {
        let settings = settings.iter().map(|&(name, value)| (name.into(), value.into()));
        self.families.push((name.as_ref().to_vec(), settings.collect()));
        self
    }

    /// Adds to [`TableSpec::settings`].
    pub fn setting(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.push((name.to_owned(), value.to_string()));
        self
    }

    /// Adds to [`TableSpec::splits`].
    pub fn split_at(mut self, key: impl AsRef<[u8]>) -> Self {
        self.splits.push(key.as_ref().to_vec());
        self
    }

    /// Sets [`TableSpec::exist_ok`].
    pub fn exist_ok(self) -> Self {
        TableSpec { exist_ok: true, ..self }
    }

    /// Adds to [`TableSpec::drop_families`].
    pub fn drop_family(mut self, name: impl AsRef<[u8]>) -> Self {
        self.drop_families.push(name.as_ref().to_vec());
        self
    }

    pub(crate) fn schema(&self, name: TableName) -> Result<TableSchema> {
        TableSchema::new(name, Vec::new()).altered(&self.changes())
    }

    pub(crate) fn alteration(&self) -> Result<Vec<SchemaChange>> {
        if !self.splits.is_empty() {
            return Err(Error::invalid("an alter takes no split keys; call split for each"));
        }
        Ok(self.changes())
    }

    fn changes(&self) -> Vec<SchemaChange> {
        let bare = |name: &[u8]| name.strip_suffix(b":").unwrap_or(name).to_vec();
        let dropped = self.drop_families.iter().map(|name| SchemaChange::DropFamily(bare(name)));
        let families = self.families.iter().cloned();
        let settings = self.settings.iter().cloned();
        dropped
            .chain(families.map(|(name, settings)| SchemaChange::SetFamily(bare(&name), settings)))
            .chain(settings.map(|(name, value)| SchemaChange::SetTable(name, value)))
            .collect()
    }
}
