//! Creating, describing, changing and dropping tables.

use axum::http::StatusCode;
use widerow_core::{ErrorKind, FamilySchema, Result, SchemaChange, TableName, TableSchema};
use widerow_thrift::gateway::{DEFAULT_VERSIONS, drop_defaults};

use crate::failure::Answer;
use crate::format::{Document, Field, Fields, Format, Kind, Layout};
use crate::reply::Reply;
use crate::request::Request;

const FAMILY: Layout = &[
    (1, "name", Kind::Text),
    (2, "", Kind::Setting),
    (3, "TTL", Kind::Number),
    (4, "VERSIONS", Kind::Number),
    (5, "COMPRESSION", Kind::Text),
];
const TABLE: Layout = &[
    (2, "", Kind::Setting),
    (3, "ColumnSchema", Kind::Message(FAMILY)),
    (5, "READONLY", Kind::Flag),
];

pub fn exists(request: &Request, table: TableName) -> Answer<Reply> {
    request.admin().describe_table(table)?;
    Ok(Reply::default())
}

pub fn describe(request: &Request, table: TableName) -> Answer<Reply> {
    let schema = request.admin().describe_table(table)?.schema;
    let mut settings = schema.attributes;
    settings.entry("IS_META".into()).or_insert("false".into());
    settings.extend(schema.max_file_size.map(|size| ("MAX_FILESIZE".into(), size.to_string())));
    settings.extend(schema.read_only.then(|| ("READONLY".into(), "true".into())));
    let families = schema.families.into_iter().map(describe_family).collect();
    let fields = [
        ("name", 1, Field::Text(schema.name.to_string())),
        ("", 2, Field::Settings(settings)),
        ("ColumnSchema", 3, Field::Children(families)),
        ("", 5, Field::Copy(schema.read_only.into())),
    ];
    request.show(&Document::new("TableSchema", fields))
}

fn describe_family(family: FamilySchema) -> Document {
    let time_to_live = family.time_to_live.unwrap_or(i32::MAX as u32);
    let usual = [
        ("BLOCKCACHE", family.block_cache.to_string()),
        ("BLOCKSIZE", family.block_size.to_string()),
        ("BLOOMFILTER", family.bloom.to_string()),
        ("DATA_BLOCK_ENCODING", "NONE".to_owned()),
        ("COMPRESSION", family.compression.to_string()),
        ("IN_MEMORY", family.in_memory.to_string()),
        ("KEEP_DELETED_CELLS", "FALSE".to_owned()),
        ("MIN_VERSIONS", family.min_versions.to_string()),
        ("REPLICATION_SCOPE", "0".to_owned()),
        ("TTL", time_to_live.to_string()),
        ("VERSIONS", family.max_versions.to_string()),
    ];
    let settings = usual.into_iter().map(|(name, value)| (name.to_owned(), value));
    let fields = [
        ("name", 1, Field::Text(String::from_utf8_lossy(&family.name).into_owned())),
        ("", 2, Field::Settings(settings.chain(family.attributes).collect())),
        ("", 3, Field::Copy(time_to_live.into())),
        ("", 4, Field::Copy(family.max_versions.into())),
    ];
    Document::new("ColumnSchema", fields)
}

/// `PUT`: families that the body leaves out are dropped.
pub fn replace(request: &Request, table: TableName) -> Answer<Reply> {
    let schema = read(request, table)?;
    let changes = vec![SchemaChange::ReplaceTable(schema.clone())];
    match request.admin().alter_table(schema.name.clone(), changes) {
        Err(error) if error.kind() == ErrorKind::TableNotFound => create(request, schema),
        altered => Ok(altered.map(|()| created(request))?),
    }
}

/// `POST`: each family in the body is added or wholly redefined, and all else stays.
pub fn update(request: &Request, table: TableName) -> Answer<Reply> {
    let schema = read(request, table)?;
    let changes = schema.families.iter().flat_map(|family| {
        let add_if_new = SchemaChange::SetFamily(family.name.clone(), Vec::new());
        [add_if_new, SchemaChange::ReplaceFamily(family.clone())]
    });
    match request.admin().alter_table(schema.name.clone(), changes.collect()) {
        Err(error) if error.kind() == ErrorKind::TableNotFound => create(request, schema),
        altered => Ok(altered.map(|()| Reply::default())?),
    }
}

pub fn delete(request: &Request, table: TableName) -> Answer<Reply> {
    let admin = request.admin();
    if admin.describe_table(table.clone())?.enabled {
        admin.disable_table(table.clone())?;
    }
    admin.delete_table(table)?;
    Ok(Reply::default())
}

fn create(request: &Request, schema: TableSchema) -> Answer<Reply> {
    match request.admin().create_table(schema, Vec::new()) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Ok(Reply::empty(StatusCode::NOT_MODIFIED))
        }
        done => Ok(done.map(|()| created(request))?),
    }
}

pub fn created(request: &Request) -> Reply {
    Reply::empty(StatusCode::CREATED).header("location", &request.url(request.head.uri.path()))
}

fn read(request: &Request, table: TableName) -> Answer<TableSchema> {
    let format = request.body_format(Format::STRUCTURED)?;
    let mut fields = Fields::read(format, &request.body, "TableSchema", TABLE)?;
    let families = fields.objects("ColumnSchema")?.into_iter().map(read_family);
    let mut schema = TableSchema::new(table, families.collect::<Result<_>>()?);
    // The path names the table. HBase's guide spells this field with an @.
    fields.list("name");
    fields.list("@name");
    for (name, value) in fields.rest()? {
        schema.set_attribute(&name, &value)?;
    }
    drop_defaults(&mut schema.attributes);
    Ok(schema)
}

fn read_family(mut fields: Fields) -> Result<FamilySchema> {
    let name = fields.text("@name")?.map_or_else(|| fields.need("name", Fields::text), Ok)?;
    let mut family = FamilySchema { max_versions: DEFAULT_VERSIONS, ..FamilySchema::new(name) };
    for (name, value) in fields.rest()? {
        family.set_attribute(name.trim_start_matches('@'), &value)?;
    }
    drop_defaults(&mut family.attributes);
    Ok(family)
}
