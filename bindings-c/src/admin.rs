//! Changes to tables, namespaces and snapshots.

use widerow::{Result, TableSpec};

use crate::arguments::{Text, array, given, settings, widerow_bytes, widerow_setting};
use crate::connection::{connection, widerow_db};
use crate::status::{guard, returning, widerow_status};

/// A column family to create, change or drop.
#[repr(C)]
pub struct widerow_family {
    name: Text,
    /// max_versions, min_versions, time_to_live, compression, block_size, bloom_filter_type and
    /// in_memory. Those left out keep their value.
    settings: *const widerow_setting,
    setting_count: usize,
    /// When altering: remove the family and its data.
    drop: bool,
}

/// What to ask of a new or altered table. Leave the fields you do not need as zero.
#[repr(C)]
pub struct widerow_table_spec {
    families: *const widerow_family,
    family_count: usize,
    /// The table's own settings: max_file_size and read_only.
    settings: *const widerow_setting,
    setting_count: usize,
    /// When creating: the keys at which regions start.
    splits: *const widerow_bytes,
    split_count: usize,
    /// When creating: a table of this name is no error, and is left as it is.
    exist_ok: bool,
}

fn table_spec(spec: Option<&widerow_table_spec>) -> Result<TableSpec> {
    let spec = given(spec, "spec")?;
    let mut converted = TableSpec { exist_ok: spec.exist_ok, ..TableSpec::new() };
    converted.settings = unsafe { settings(spec.settings, spec.setting_count) }?;
    for family in unsafe { array(spec.families, spec.family_count, "families") }? {
        let name = family.name.bytes("a family's name")?.to_vec();
        if family.drop {
            converted.drop_families.push(name);
        } else {
            let settings = unsafe { settings(family.settings, family.setting_count) }?;
            converted.families.push((name, settings));
        }
    }
    for key in unsafe { array(spec.splits, spec.split_count, "splits") }? {
        converted.splits.push(key.get("a split key")?.to_vec());
    }
    Ok(converted)
}

/// Creates a table, and its namespace if the name is "namespace:table" and that is new.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_create_table(
    db: Option<&widerow_db>,
    name: Text,
    spec: Option<&widerow_table_spec>,
) -> widerow_status {
    guard(|| connection(db)?.create_table(name.bytes("name")?, table_spec(spec)?).map(drop))
}

/// Changes what `spec` names, all or nothing, and keeps every other family and setting.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_alter_table(
    db: Option<&widerow_db>,
    name: Text,
    spec: Option<&widerow_table_spec>,
) -> widerow_status {
    guard(|| connection(db)?.alter_table(name.bytes("name")?, table_spec(spec)?))
}

/// Whether there is a table of this name.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_table_exists(
    db: Option<&widerow_db>,
    name: Text,
    out: Option<&mut bool>,
) -> widerow_status {
    returning(out, || connection(db)?.table_exists(name.bytes("name")?))
}

/// Lets a disabled table serve again.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_enable_table(db: Option<&widerow_db>, name: Text) -> widerow_status {
    guard(|| connection(db)?.enable_table(name.bytes("name")?))
}

/// Makes a table refuse reads and writes.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_disable_table(db: Option<&widerow_db>, name: Text) -> widerow_status {
    guard(|| connection(db)?.disable_table(name.bytes("name")?))
}

/// Removes every row of a table, disabled or not, and leaves it enabled.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_truncate_table(
    db: Option<&widerow_db>,
    name: Text,
    keep_splits: bool,
) -> widerow_status {
    guard(|| connection(db)?.truncate_table(name.bytes("name")?, keep_splits))
}

/// Removes a table, which must be disabled unless `disable` asks for that first.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_delete_table(
    db: Option<&widerow_db>,
    name: Text,
    disable: bool,
) -> widerow_status {
    guard(|| connection(db)?.delete_table(name.bytes("name")?, disable))
}

/// Creates a namespace. Its properties are kept only to be reported back.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn widerow_create_namespace(
    db: Option<&widerow_db>,
    name: Text,
    properties: *const widerow_setting,
    property_count: usize,
) -> widerow_status {
    guard(|| {
        connection(db)?
            .create_namespace(name.str("name")?, unsafe { settings(properties, property_count) }?)
    })
}

/// Replaces a namespace's properties.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn widerow_alter_namespace(
    db: Option<&widerow_db>,
    name: Text,
    properties: *const widerow_setting,
    property_count: usize,
) -> widerow_status {
    guard(|| {
        connection(db)?
            .alter_namespace(name.str("name")?, unsafe { settings(properties, property_count) }?)
    })
}

/// Removes a namespace that holds no table.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_delete_namespace(db: Option<&widerow_db>, name: Text) -> widerow_status {
    guard(|| connection(db)?.delete_namespace(name.str("name")?))
}

/// Records a table as it is now. It copies no data.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_take_snapshot(
    db: Option<&widerow_db>,
    table: Text,
    snapshot: Text,
) -> widerow_status {
    guard(|| connection(db)?.take_snapshot(table.bytes("table")?, snapshot.str("snapshot")?))
}

/// Creates a new table from a snapshot.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_clone_snapshot(
    db: Option<&widerow_db>,
    snapshot: Text,
    table: Text,
) -> widerow_status {
    guard(|| {
        connection(db)?.clone_snapshot(snapshot.str("snapshot")?, table.bytes("table")?).map(drop)
    })
}

/// Puts a snapshot's table back as it was. The table must be disabled, and stays so, unless
/// `disable` asks to disable it for the restore and to enable it again afterwards.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_restore_snapshot(
    db: Option<&widerow_db>,
    snapshot: Text,
    disable: bool,
) -> widerow_status {
    guard(|| connection(db)?.restore_snapshot(snapshot.str("snapshot")?, disable))
}

/// Removes a snapshot.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_delete_snapshot(
    db: Option<&widerow_db>,
    snapshot: Text,
) -> widerow_status {
    guard(|| connection(db)?.delete_snapshot(snapshot.str("snapshot")?))
}

/// Makes `folder` a store that holds every write acknowledged before this call. A repeat into the
/// same folder copies only what is new.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_backup(db: Option<&widerow_db>, folder: Text) -> widerow_status {
    guard(|| connection(db)?.backup(folder.path("folder")?, |_, _| {}).map(drop))
}

/// Sets the store's clock back to the system's, after the system's was wrongly far ahead.
/// Borrows. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn widerow_reset_clock(db: Option<&widerow_db>) -> widerow_status {
    guard(|| connection(db)?.reset_clock())
}
