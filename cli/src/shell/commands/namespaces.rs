//! Namespaces.

use widerow::{Error, ErrorKind, Namespace, Result};

use super::tables::{listing, matcher};
use crate::shell::arguments::{Argument, Arguments};
use crate::shell::session::Session;
use crate::shell::value::Value;

fn existing(session: &Session, name: Argument) -> Result<Namespace> {
    let name = name.text()?;
    session.db.admin().describe_namespace(name.clone()).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::new(error.kind(), format!("Unknown namespace {name}!")),
        _ => error,
    })
}

pub fn create(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let name = arguments.next("the namespace")?.text()?;
    let hashes = arguments.rest("the properties").into_iter().map(Argument::properties);
    let properties = hashes.collect::<Result<Vec<_>>>()?.concat();
    session.db.create_namespace(&name, properties).map(|()| Value::Nil)
}

pub fn alter(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let mut namespace = existing(session, arguments.next("the namespace")?)?;
    for change in [arguments.next("the change")?].into_iter().chain(arguments.rest("the change")) {
        let mut properties = change.properties()?;
        let method = properties.extract_if(.., |(name, _)| name == "METHOD").next();
        match (method.as_ref().map(|method| method.1.as_str()), &properties[..]) {
            (Some("set"), _) => namespace.configuration.extend(properties),
            (Some("unset"), [(key, name)]) if key == "NAME" => {
                namespace.configuration.remove(name);
            }
            _ => {
                return Err(Error::invalid(
                    "write {METHOD => 'set', 'name' => 'value'} or {METHOD => 'unset', NAME => 'name'}",
                ));
            }
        }
    }
    session.db.admin().alter_namespace(namespace).map(|()| Value::Nil)
}

pub fn describe(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let Namespace { name, configuration } = existing(session, arguments.last("the namespace")?)?;
    let properties: String = configuration.iter().map(|(k, v)| format!(", {k} => '{v}'")).collect();
    session.out.line("DESCRIPTION")?;
    session.out.line(format_args!("{{NAME => '{name}'{properties}}}"))?;
    session.out.line("Quota is disabled").map(|()| Value::Nil)
}

pub fn drop(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let namespace = existing(session, arguments.last("the namespace")?)?;
    session.db.delete_namespace(&namespace.name).map(|()| Value::Nil)
}

pub fn list(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let matches = matcher(arguments.optional("the pattern"))?;
    arguments.finish()?;
    let names = session.db.namespaces()?.into_iter().map(|namespace| namespace.name);
    listing(session, "NAMESPACE", &Vec::from_iter(names.filter(|name| matches(name))))
}

pub fn list_tables(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let namespace = existing(session, arguments.last("the namespace")?)?;
    let tables = session.db.tables()?;
    let inside = tables.iter().filter(|table| table.namespace() == namespace.name);
    listing(session, "TABLE", &Vec::from_iter(inside.map(|table| table.qualifier().to_owned())))
}
