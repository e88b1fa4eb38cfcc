//! Namespaces and their properties.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use widerow_core::{ErrorKind, Namespace, Result};

use super::cluster::table_list;
use super::schema::created;
use crate::failure::{Answer, Failure};
use crate::format::{Document, Field, Fields, Format, Kind, Layout};
use crate::reply::Reply;
use crate::request::{Request, form_decode};

const ROOT: &str = "NamespaceProperties";
const ENTRY: Layout = &[(1, "key", Kind::Text), (2, "value", Kind::Text)];
const LAYOUT: Layout = &[(1, "entry", Kind::Message(ENTRY))];

pub fn list(request: &Request) -> Answer<Reply> {
    let names = request.admin().list_namespaces()?.into_iter().map(|namespace| namespace.name);
    request.show(&Document::new("Namespaces", [("Namespace", 1, Field::Texts(names.collect()))]))
}

pub fn describe(request: &Request, name: &str) -> Answer<Reply> {
    let properties = request.admin().describe_namespace(decode(name))?.configuration;
    request.show(&Document::new(ROOT, [("properties", 1, Field::Properties(properties))]))
}

pub fn tables(request: &Request, name: &str) -> Answer<Reply> {
    let namespace = request.admin().describe_namespace(decode(name))?;
    let tables = request.admin().list_tables()?.into_iter().map(|table| table.schema.name);
    let inside = tables.filter(|table| table.namespace() == namespace.name);
    request.show(&table_list(inside.map(|table| table.qualifier().to_owned())))
}

pub fn create(request: &Request, name: &str) -> Answer<Reply> {
    let done = request.admin().create_namespace(read(request, name)?);
    done.map_err(Failure::mapping(ErrorKind::AlreadyExists, StatusCode::FORBIDDEN))?;
    Ok(created(request))
}

pub fn alter(request: &Request, name: &str) -> Answer<Reply> {
    let done = request.admin().alter_namespace(read(request, name)?);
    done.map_err(Failure::mapping(ErrorKind::NotFound, StatusCode::FORBIDDEN))?;
    Ok(Reply::default())
}

pub fn delete(request: &Request, name: &str) -> Answer<Reply> {
    request.admin().delete_namespace(decode(name))?;
    Ok(Reply::default())
}

fn decode(name: &str) -> String {
    String::from_utf8_lossy(&form_decode(name)).into_owned()
}

fn read(request: &Request, name: &str) -> Answer<Namespace> {
    let mut configuration = BTreeMap::new();
    if !request.body.is_empty() {
        let format = request.body_format(Format::STRUCTURED)?;
        let mut fields = Fields::read(format, &request.body, ROOT, LAYOUT)?;
        configuration.extend(entries(&mut fields)?);
        for mut properties in fields.objects("properties")? {
            if format == Format::Xml {
                configuration.extend(entries(&mut properties)?);
            }
            configuration.extend(properties.rest()?);
        }
        fields.finish(ROOT)?;
    }
    Ok(Namespace { name: decode(name), configuration })
}

fn entries(fields: &mut Fields) -> Result<Vec<(String, String)>> {
    let pair = |mut entry: Fields| {
        Ok((entry.need("key", Fields::text)?, entry.need("value", Fields::text)?))
    };
    fields.objects("entry")?.into_iter().map(pair).collect()
}
